export type Variables = Readonly<Record<string, string | undefined>>;

/** Stands for a `#` while dotenv reads. Docker and Python end a value only at one that follows a space, and so do we. */
const HASH = '\uE000';

/** A value may refer to those before it, and to `outer`. A `$` in a password is mostly just that, so only `${...}` counts. */
export async function readVariables(text: string, outer: Variables = {}): Promise<Variables> {
  const { parse } = await import('dotenv');
  const [variables, known]: [Record<string, string>, Record<string, string | undefined>] = [{}, { ...outer }];
  for (const [name, written] of Object.entries(parse(text.replace(/(?<=[^\s'"`])#/g, HASH)))) {
    const value = written.replaceAll(HASH, '#').replace(/\$\{[^}]*\}/g, (reference) => interpolated(reference, known));
    variables[name] = value;
    known[name] = outer[name] ?? value;
  }
  return variables;
}

/** `$NAME`, `${NAME}`, `${NAME:-default}` and `$$`, from the given variables alone. A name that is not among them stays. */
export function interpolated(text: string, variables: Variables): string {
  return text.replace(
    /\$\$|\$(\w+)|\$\{(\w+)(?:(:?[-?])([^}]*))?\}/g,
    (written, bare?: string, braced?: string, operator?: string, fallback?: string) => {
      const name = bare ?? braced;
      if (name === undefined) return '$';
      const value = Object.hasOwn(variables, name) ? variables[name] : undefined;
      return (operator === ':-' ? value || fallback : operator === '-' ? (value ?? fallback) : value) ?? written;
    },
  );
}
