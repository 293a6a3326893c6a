/** How much care a value needs. Each level takes in those before it. */
export const Level = {
  /** From the statement itself, or exempt. */
  Constant: 0,
  /** From a table. If it turns out to hold JSON, its sensitive keys are masked. */
  Stored: 1,
  /** A JSON value with its keys still on it. */
  Document: 2,
  Masked: 3,
} as const;

export interface Origin {
  readonly level: number;
  /** Why it is masked, where that is not plainly a sensitive column. */
  readonly doubt?: string;
  /** Present if it can be text that holds JSON. Its columns are listed only for a query that cuts such a text. */
  readonly texts?: readonly StoredText[];
  /** A function has changed that text, so its keys may not look as they were written. */
  readonly rewritten?: true;
  /** What is known only for as long as the value is neither changed nor mixed with another. */
  readonly intact?: Intact;
}

export type Intact =
  /** Someone's SQL, which can be shown without its literals. */
  | { readonly is: 'statement' }
  /** A list of settings, which can be shown unless one is named like a secret. */
  | { readonly is: 'settings' }
  /** The name of a setting that the server lists. */
  | { readonly is: 'name' }
  /** A row that has a masked column, as a record or as a JSON object. */
  | { readonly is: 'record' | 'object'; readonly shape: Shape }
  /** `pair` ties a JSON key to its value in the same row. `origin` is the value's where that key is not sensitive. */
  | { readonly is: 'key'; readonly pair: symbol }
  | { readonly is: 'value'; readonly pair: symbol; readonly origin: Origin };

/** A table's column, or what stands under one key of its JSON. */
export interface StoredText {
  readonly table: readonly string[];
  readonly column: string;
  readonly type: string;
  readonly key?: string;
  /** The query has put it under keys of its own, which say nothing of the column. */
  readonly wrapped?: boolean;
  /** A view's column that shows it, for an account that may not read the table. */
  readonly shownBy?: Pick<StoredText, 'table' | 'column' | 'type'>;
}

export const CONSTANT: Origin = { level: Level.Constant };
export const STORED: Origin = { level: Level.Stored };
export const TEXT: Origin = { level: Level.Stored, texts: [] };
export const DOCUMENT: Origin = { level: Level.Document, texts: [] };
export const SENSITIVE: Origin = { level: Level.Masked };

export const STATEMENT: Origin = { level: Level.Masked, intact: { is: 'statement' } };

export const doubted = (doubt: string): Origin => ({ level: Level.Masked, doubt });

export function strictest(origins: readonly (Origin | undefined)[]): Origin {
  let result: Origin | undefined;
  for (const origin of origins) if (origin) result = result ? stricter(result, origin) : origin;
  return result ?? CONSTANT;
}

function stricter(one: Origin, other: Origin): Origin {
  const swap = other.level > one.level || (other.level === one.level && other.texts && !one.texts);
  const high = swap ? other : one;
  const low = swap ? one : other;
  if (high === low || high.level === Level.Masked || !(low.rewritten || low.texts?.length)) return changed(high);
  const texts = new Map([...(high.texts ?? []), ...(low.texts ?? [])].map((text) => [idOf(text), text]));
  return {
    level: high.level,
    texts: [...texts.values()],
    rewritten: high.rewritten ?? low.rewritten,
  };
}

const ids = new WeakMap<StoredText, string>();

export function idOf(text: StoredText): string {
  if (!ids.has(text)) ids.set(text, JSON.stringify([text.table, text.column, text.type, text.key, text.wrapped]));
  return ids.get(text)!;
}

export const changed = (origin: Origin): Origin => (origin.intact ? { ...origin, intact: undefined } : origin);

export const withTexts = (origin: Origin, change: (text: StoredText) => StoredText): Origin =>
  origin.texts?.length ? { ...origin, texts: origin.texts.map(change) } : origin;

export const wrapped = (origin: Origin) => withTexts(origin, (text) => ({ ...text, wrapped: true }));

export interface Output {
  /** Absent where the server makes one up. */
  readonly name?: string;
  readonly origin: Origin;
}

/** The columns of a table or a query. */
export interface Shape {
  readonly columns: readonly Output[];
  /** Stands for further columns, whose names and number are not known. */
  readonly rest?: Origin;
  /** The columns are exactly these, in this order. */
  readonly exact: boolean;
}

export const unknownShape = (rest: Origin): Shape => ({ columns: [], rest, exact: false });

/** Stands for something whose own definition is still being followed. */
export const NO_ROWS = unknownShape(CONSTANT);

export function wholeRow({ columns, rest }: Shape): Origin {
  const origin = changed(strictest([rest, ...columns.map((column) => column.origin)]));
  return columns.length > 0 ? wrapped(origin) : origin;
}

/** What a name that is not among the known ones could be. */
export const unnamed = ({ columns, rest }: Shape) => [
  rest,
  ...columns.map((column) => (column.name ? undefined : column.origin)),
];

export function renamed(shape: Shape, names: readonly string[]): Shape {
  if (names.length === 0) return shape;
  if (shape.exact)
    return { ...shape, columns: shape.columns.map(({ name, origin }, index) => ({ name: names[index] ?? name, origin })) };
  const origin = wholeRow(shape);
  return { columns: names.map((name) => ({ name, origin })), rest: origin, exact: false };
}

/** Branches line up by position. Where positions are not known, any column may hold any other. */
export function combined(branches: readonly Shape[]): Shape {
  const [first] = branches;
  if (!first) return unknownShape(doubted('the statement could not be followed'));
  if (branches.length === 1) return first;
  const isAligned = (shape: Shape) => first.exact && shape.exact && shape.columns.length === first.columns.length;
  const aligned = branches.filter(isAligned);
  const others = strictest(branches.slice(1).map((shape) => (isAligned(shape) ? undefined : wholeRow(shape))));
  const columns = first.columns.map(({ name, origin }, index) => ({
    name,
    origin: strictest([origin, others, ...aligned.map((shape) => shape.columns[index]!.origin)]),
  }));
  return { columns, rest: first.rest && strictest([first.rest, others]), exact: first.exact };
}

/** The origin of each column of a result that the server has named. */
export function originsOf(shape: Shape, names: readonly string[]): Origin[] {
  const lower = names.map((name) => name.toLowerCase());
  const fits = ({ name }: Output, index: number) => name === undefined || name.toLowerCase() === lower[index];
  const inPlace = shape.exact && shape.columns.length === names.length;
  if (inPlace && shape.columns.every(fits)) return shape.columns.map((column) => column.origin);
  return lower.map((name, index) => {
    const named = shape.columns.filter((column) => column.name?.toLowerCase() === name).map((column) => column.origin);
    const here = inPlace ? shape.columns[index]!.origin : undefined;
    if (named.length > 0 && lower.indexOf(name) === lower.lastIndexOf(name)) return strictest([here, ...named]);
    const loose = unnamed(shape).filter(Boolean);
    return strictest([here, ...named, ...(here || named.length + loose.length > 0 ? loose : [UNEXPECTED])]);
  });
}

const UNEXPECTED = doubted('a column is not among those that its table was known to have');
