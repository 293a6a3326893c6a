import { ANY_NAME, type Item } from '../../sql/outline/outline';
import { doubted, strictest, unnamed, type Origin, type Output, type Shape } from './origin';
import { rowValue } from './row-values';

/** One source of a query. Its columns are worked out only if the query takes a value from it. */
export interface Binding {
  readonly name: string | undefined;
  readonly isCall?: boolean;
  shape(): Shape;
}

export interface Naming {
  /** A name as the server compares it. */
  fold(name: string): string;
  /** A source's name alone is a value: its whole row. */
  readonly hasRowValues: boolean;
  /** The origin of a name that may stand for one of `origins`, though it is not known to. */
  guess(name: string, origins: Origin): Origin;
}

const MADE_UP_NAME = /[^\w$]|^name_exp_/;

/** The names that an expression can use: its query's sources, then those of the queries around it. */
export class Scope {
  readonly bindings: Binding[] = [];
  /** The MySQL family lets a subquery use the aliases of the items before it. */
  private readonly aliases = new Map<string, Origin>();
  /** An item with no alias is known by its own text, as in `` `upper(email)` ``. */
  private readonly unaliased: Origin[] = [];

  constructor(
    private readonly naming: Naming,
    readonly outer: Scope | undefined,
    private readonly mergesColumns = false,
  ) {}

  addItem({ name, likelyName }: Item, origin: Origin): void {
    if (name === undefined) this.unaliased.push(origin);
    const alias = name ?? likelyName;
    if (alias === undefined) return;
    const folded = this.naming.fold(alias);
    const earlier = this.aliases.get(folded);
    this.aliases.set(folded, earlier ? strictest([earlier, origin]) : origin);
  }

  /** Nothing for a name that no source can have. Where several can, all of them count. */
  column(name: string, among = this.bindings, orRow = this.naming.hasRowValues): Origin | undefined {
    const { fold, guess } = this.naming;
    const folded = fold(name);
    const shapes = among.map((binding) => binding.shape());
    const known = shapes.flatMap((shape) => byName(shape, fold).get(folded) ?? []);
    const origins = known.map((column) => column.origin);
    if (known.length > 0 && !this.mergesColumns) return strictest(origins);
    const loose = shapes.flatMap(unnamed).filter(Boolean);
    if (loose.length > 0) origins.push(guess(name, strictest(loose)));
    if (known.length === 0 && among === this.bindings) {
      // A column further out comes before a row, and the nearest row before any other.
      const row = orRow ? this.row(name) : undefined;
      const further = [
        this.aliases.get(folded),
        this.aliases.get(ANY_NAME),
        this.outer?.column(name, undefined, orRow && !row),
        row,
      ];
      if (this.unaliased.length > 0 && MADE_UP_NAME.test(folded)) origins.push(strictest(this.unaliased));
      origins.push(...further.filter((origin) => origin !== undefined));
    }
    return origins.length > 0 ? strictest(origins) : undefined;
  }

  /** `source.name`. Sources of the same name further out count too, as a server may look there next. */
  qualified(source: string, name: string): Origin | undefined {
    const own = this.named(source);
    const origin = own.length > 0 ? this.column(name, own) : undefined;
    const settled = origin && own.some((binding) => binding.name === source && binding.shape().exact);
    const further = settled ? undefined : this.outer?.qualified(source, name);
    return origin && further ? strictest([origin, further]) : (origin ?? further);
  }

  /** The shapes that `source.*` stands for, or those of `*`. */
  star(source: string | undefined): Shape[] {
    const own = source === undefined ? this.bindings : this.named(source);
    if (own.length > 0 || source === undefined) return own.map((binding) => binding.shape());
    return this.outer?.star(source) ?? [{ columns: [], exact: false, rest: doubted(`${source}.* could not be followed`) }];
  }

  has(source: string): boolean {
    return this.named(source).length > 0 || this.outer?.has(source) === true;
  }

  /** Whether `(source).name` is sure to be a column of that source. A column called `source` would come first. */
  hasField(source: string, name: string): boolean {
    return this.named(source).some((binding) => !binding.isCall && hasColumn(binding, name)) && !this.mayHaveColumn(source);
  }

  /** Whether `source.name` is not known to be a column, and the source may be a single value. */
  mayCall(source: string, name: string): boolean {
    const own = this.named(source);
    if (own.length === 0) return this.outer?.mayCall(source, name) === true;
    return own.some((binding) => binding.isCall && !hasColumn(binding, name));
  }

  private mayHaveColumn(name: string): boolean {
    const here = this.bindings.some((binding) => hasColumn(binding, name) || unnamed(binding.shape()).some(Boolean));
    return here || this.outer?.mayHaveColumn(name) === true;
  }

  private row(source: string): Origin | undefined {
    const own = this.named(source);
    return own.length > 0 ? strictest(own.map((binding) => rowValue(binding.shape()))) : undefined;
  }

  private named(source: string): Binding[] {
    const { fold } = this.naming;
    return this.bindings.filter(({ name }) => name !== undefined && fold(name) === fold(source));
  }
}

const hasColumn = (binding: Binding, name: string) => binding.shape().columns.some((column) => column.name === name);

const indexes = new WeakMap<Shape, Map<string, Output[]>>();

/** Without this, naming each column of a wide table would take quadratic time. */
function byName(shape: Shape, fold: Naming['fold']): ReadonlyMap<string, readonly Output[]> {
  if (!indexes.has(shape))
    indexes.set(
      shape,
      Map.groupBy(
        shape.columns.filter(({ name }) => name),
        ({ name }) => fold(name!),
      ),
    );
  return indexes.get(shape)!;
}
