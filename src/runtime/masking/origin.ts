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
}

export const CONSTANT: Origin = { level: Level.Constant };
export const STORED: Origin = { level: Level.Stored };
export const DOCUMENT: Origin = { level: Level.Document };
export const SENSITIVE: Origin = { level: Level.Masked };

export const doubted = (doubt: string): Origin => ({ level: Level.Masked, doubt });

export function strictest(origins: readonly (Origin | undefined)[]): Origin {
  let result = CONSTANT;
  for (const origin of origins) if (origin && origin.level > result.level) result = origin;
  return result;
}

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

export const wholeRow = ({ columns, rest }: Shape) => strictest([rest, ...columns.map((column) => column.origin)]);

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
  const aligned = branches.filter((shape) => first.exact && shape.exact && shape.columns.length === first.columns.length);
  const others = strictest(branches.slice(1).map((shape) => (aligned.includes(shape) ? undefined : wholeRow(shape))));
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
