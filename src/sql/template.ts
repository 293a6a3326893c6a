import { seal } from './seal';
import type { CheckedStatement, Scalar } from './statement';

type Part = { text: string } | { name: string } | { value: Scalar };

/** One of our own statements, or a piece of one. Its text comes from source code alone. */
export class Sql {
  constructor(readonly parts: readonly Part[]) {}
}

/** Interpolated values are bound; interpolated `Sql` pieces are joined in. */
export function sql(strings: TemplateStringsArray, ...inserts: (Scalar | Sql)[]): Sql {
  const parts: Part[] = [];
  for (let index = 0; index < strings.length; index++) {
    const insert = inserts[index];
    parts.push({ text: strings[index]! });
    if (insert instanceof Sql) for (const part of insert.parts) parts.push(part);
    else if (insert !== undefined) parts.push({ value: insert });
  }
  return new Sql(parts);
}

/** A quoted, dotted name. Absent parts are left out. */
export function identifier(...names: (string | undefined)[]): Sql {
  return joined(
    names.flatMap((name) => (name === undefined ? [] : new Sql([{ name }]))),
    sql`.`,
  );
}

export function joined(pieces: readonly (Scalar | Sql)[], separator = sql`, `): Sql {
  return new Sql(pieces.flatMap((piece, index) => (index === 0 ? sql`${piece}` : sql`${separator}${piece}`).parts));
}

export interface Spelling {
  dialect: string;
  quoteName(name: string): string;
  /** The text that stands for a value. It adds the value to `bound` unless it writes it out. */
  placeValue(value: Scalar, bound: Scalar[]): string;
}

export function buildStatement(template: Sql, spelling: Spelling): CheckedStatement {
  const values: Scalar[] = [];
  let text = '';
  let reusable = true;
  for (const part of template.parts) {
    if ('text' in part) text += part.text;
    else if ('value' in part) text += spelling.placeValue(part.value, values);
    else {
      text += spelling.quoteName(part.name);
      reusable = false;
    }
  }
  return seal({ text, values, reusable, dialect: spelling.dialect });
}
