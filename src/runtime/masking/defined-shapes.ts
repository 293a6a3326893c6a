import type { Expression, Query } from '../../sql/outline/outline';
import { ownOrigin, viewOrigin } from './column-origins';
import type { Ctes } from './ctes';
import { keyOf, type Relation, type RelationColumn, type Routine, type Wanted } from './definitions';
import { changed, CONSTANT, doubted, Level, NO_ROWS, renamed, SENSITIVE, strictest, TEXT, unknownShape } from './origin';
import { wholeRow, type Origin, type Shape } from './origin';
import { rowValue } from './row-values';
import type { MaskRules } from './rules';
import { Scope, type Naming } from './scope';
import type { Setting } from './tracer';

/** What the table names in a query mean. */
export interface Place {
  readonly ctes?: Ctes;
  readonly home?: readonly string[];
  readonly searchPath?: readonly string[];
  /** Inside a function, a name that no source has is a parameter or a variable. */
  readonly inRoutine?: boolean;
  readonly inView?: boolean;
}

/** Follows the SQL inside a definition. */
export interface Follower {
  readonly naming: Naming;
  touched: Origin;
  noteSource(name: readonly string[]): void;
  query(query: Query, place: Place): Shape;
  table(name: readonly string[], place: Place): Shape;
  expression(expression: Expression, scope: Scope, place: Place): Origin;
  cut(origin: Origin): Origin;
}

/** The shapes of tables that rest on nothing else. */
const plainShapes = new WeakMap<Relation, { rules: MaskRules; shape: Shape }>();

/** What each table, view and function gives, worked out once in a pass. */
export class DefinedShapes {
  /** Every definition that the pass asked for, whether or not it was there. */
  readonly wanted = new Map<string, Wanted>();
  private readonly shapes = new Map<string, Shape | undefined>();
  /** Those that are being followed, outermost first. One `loops` if another has led back to it. */
  private readonly open: { key: string; loops: boolean }[] = [];

  constructor(
    private readonly setting: Setting,
    private readonly follower: Follower,
  ) {}

  /** Nothing for a name that means nothing. */
  shape(kind: Wanted['kind'], written: readonly string[], { home = [], searchPath }: Place): Shape | undefined {
    if (searchPath && kind === 'relation' && written.length === 1) {
      const homes = [...searchPath.map((schema) => (schema === '$user' ? [] : [schema])), []];
      return homes.map((each) => this.shape(kind, written, { home: each })).find(Boolean);
    }
    const wanted = { kind, name: [...home.slice(0, Math.max(0, home.length + 1 - written.length)), ...written] };
    const key = keyOf(wanted);
    if (this.shapes.has(key)) {
      for (const outer of this.open.slice(0, -1)) outer.loops ||= outer.key === key;
      return this.shapes.get(key);
    }
    this.wanted.set(key, wanted);
    // One that leads back to itself adds nothing new the second time.
    const { size } = this.shapes.set(key, NO_ROWS);
    this.open.push({ key, loops: false });
    const shapes = this.setting.definitions
      .get(key)
      ?.map((found) => ('columns' in found ? this.relation(found) : this.routine(found, written)));
    // But those on the way back to it were judged without it.
    if (this.open.pop()!.loops) for (const inner of [...this.shapes.keys()].slice(size)) this.shapes.delete(inner);
    const unread = unknownShape(doubted(`the definition of ${written.join('.')} could not be read`));
    const shape = !shapes ? unread : shapes.length > 1 ? unknownShape(strictest(shapes.map(wholeRow))) : shapes[0];
    this.shapes.set(key, shape);
    return shape;
  }

  private relation(relation: Relation): Shape {
    const { path, columns, view, home, parent, partial } = relation;
    const { rules, postgres, findings } = this.setting;
    const { follower } = this;
    follower.noteSource(path);
    if (!findings && plainShapes.get(relation)?.rules === rules) return plainShapes.get(relation)!.shape;
    const place = { home, inView: true };
    const hidden = (what: string) =>
      doubted(`the definition of ${what} cannot be read${postgres ? '' : ' (it needs SHOW VIEW)'}`);
    const beneath = view === 'hidden' ? unknownShape(hidden(`the view ${path.at(-1)}`)) : view && follower.query(view, place);
    const inView =
      beneath &&
      renamed(
        beneath,
        columns.map(({ name }) => name),
      ).columns;
    const inParent = parent && follower.table(parent, place).columns;
    const scope = new Scope(follower.naming, undefined);
    const outputs = columns.map((column, index) => {
      const own = this.withFields(ownOrigin(relation, column, rules, findings !== undefined), column);
      const inherited = inParent?.find(({ name }) => name === column.name)?.origin;
      if (inView?.[index]) return { name: column.name, origin: viewOrigin(own, inView[index].origin, path, column) };
      // A partition's values are its own to sample.
      return { name: column.name, origin: own !== CONSTANT && inherited?.level === Level.Masked ? inherited : own };
    });
    const shape = { columns: outputs, exact: !partial };
    scope.bindings.push({ name: path.at(-1), shape: () => shape });
    // A generated column can use an earlier one, and what it uses is touched only if the column itself is.
    const { touched } = follower;
    columns.forEach(({ name, generated }, index) => {
      if (!generated || outputs[index]!.origin === CONSTANT) return;
      const origin = generated === 'hidden' ? hidden(name) : follower.expression(generated, scope, place);
      outputs[index]!.origin = strictest([outputs[index]!.origin, origin]);
    });
    follower.touched = touched;
    const plain = !view && !parent && !columns.some(({ generated, row }) => generated ?? row);
    if (plain && !findings) plainShapes.set(relation, { rules, shape });
    // A MySQL view's columns are those of its query.
    return columns.length === 0 && beneath ? this.named(beneath, path) : shape;
  }

  /** A column of a composite type is masked if any field is, at any depth. */
  private withFields(own: Origin, { row }: RelationColumn): Origin {
    if (!row || own === CONSTANT || own.level === Level.Masked) return own;
    const type = this.follower.table(row.type, {});
    if (wholeRow(type).level < Level.Masked) return own;
    // The values of the other fields are in this column, not in a table of the type's name.
    const columns = type.columns.map(({ name, origin }) => ({ name, origin: origin.level === Level.Masked ? origin : own }));
    const origin = rowValue({ ...type, columns });
    return row.alone ? origin : changed(origin);
  }

  private named(shape: Shape, path: readonly string[]): Shape {
    const columns = shape.columns.map(({ name, origin }) => {
      const ruling = this.setting.rules.column([...path, name ?? '']);
      if (ruling === 'exempt') return { name, origin: CONSTANT };
      if (ruling === 'masked' && origin.level === Level.Stored) return { name, origin: SENSITIVE };
      return { name, origin: name && origin.texts?.length ? viewOrigin(TEXT, origin, path, { name, type: '' }) : origin };
    });
    return { ...shape, columns };
  }

  private routine({ queries, looseNames, home, searchPath, implied, outputs = [] }: Routine, written: readonly string[]): Shape {
    if (implied && this.setting.rules.exemptsFunction(implied)) return NO_ROWS;
    const name = implied ? [implied] : written;
    if (!queries) return unknownShape(doubted(`what ${name.join('.')}() reads cannot be worked out`));
    const place = { home, searchPath, inRoutine: true };
    const shapes = queries.map((query) => this.follower.query(query, place));
    const returned = (origin: Origin) =>
      origin.level === Level.Masked ? doubted(`${name.join('.')}() can read a masked column`) : changed(origin);
    // A single column may be a row that is spread out.
    if (outputs.length > 1 && shapes[0]!.exact && shapes[0]!.columns.length === outputs.length)
      return { columns: outputs.map((name, at) => ({ name, origin: returned(shapes[0]!.columns[at]!.origin) })), exact: true };
    const origins = shapes.map(wholeRow);
    for (const parts of looseNames) {
      // A parameter that is called `email` must not have every comparison in the database masked.
      if (!implied && this.setting.rules.hidesField(parts.at(-1)!)) origins.push(SENSITIVE);
      const kinds = this.setting.isBuiltIn(parts) ? (['relation'] as const) : (['relation', 'routine'] as const);
      for (const shape of kinds.map((kind) => this.shape(kind, parts, place))) if (shape) origins.push(wholeRow(shape));
    }
    // What it reads can pass through its variables, and be cut there.
    return unknownShape(returned(this.follower.cut(strictest(origins))));
  }
}
