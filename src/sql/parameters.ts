import { ARGUMENT_INVALID } from '../errors/reasons/calls';
import { SluiceError } from '../errors/sluice-error';
import type { Parameters, Scalar } from './statement';

export const NAMED_PLACEHOLDER = /%\(([A-Za-z_]\w{0,63})\)s/;

export function isNamed(parameters: Parameters | undefined): parameters is Readonly<Record<string, Scalar>> {
  return parameters !== undefined && !Array.isArray(parameters);
}

/** The values for the placeholders `names`, in order. Names and keys must match exactly. */
export function namedValues(names: readonly string[], parameters: Readonly<Record<string, Scalar>>): Scalar[] {
  const used = new Set(names);
  const missing = [...used].filter((name) => !Object.hasOwn(parameters, name));
  const unused = Object.keys(parameters).filter((name) => !used.has(name));
  if (missing.length > 0) throw mismatch(`parameters has no value for ${missing.join(', ')}.`);
  if (unused.length > 0) throw mismatch(`The SQL has no placeholder for ${unused.join(', ')}.`);
  return exact(names.map((name) => parameters[name]!));
}

export function positionalValues(placeholders: number, values: readonly Scalar[] = []): Scalar[] {
  if (placeholders !== values.length) {
    throw mismatch(`The SQL has ${placeholders} positional placeholder(s), but parameters gives ${values.length} value(s).`);
  }
  return exact(values);
}

function exact(values: readonly Scalar[]): Scalar[] {
  if (values.some((value) => Number.isInteger(value) && !Number.isSafeInteger(value))) {
    const hint = 'Pass it as a string.';
    throw new SluiceError(ARGUMENT_INVALID, 'A parameter is an integer beyond 2^53, which JSON cannot carry exactly.', { hint });
  }
  return [...values];
}

function mismatch(message: string): SluiceError {
  const hint = 'Give an object for %(name)s, or an array for $1 (PostgreSQL) or ? (MySQL). Placeholders stand outside quotes.';
  return new SluiceError(ARGUMENT_INVALID, message, { hint });
}
