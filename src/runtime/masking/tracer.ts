import { foldName } from '../../sql/mysql/tokens';
import { IGNORE, nameOf, RECODE } from '../../sql/outline/outline';
import type { Call, Cte, Expression, Query, Select, Source } from '../../sql/outline/outline';
import { ownOrigin, viewOrigin } from './column-origins';
import { keyOf, type Definitions, type Relation, type Routine, type Wanted } from './definitions';
import { eachIn, functionRows, pairedAnew } from './function-rows';
import { applied, isCount, isTrustedName } from './operations';
import { changed, combined, CONSTANT, doubted, idOf, Level, renamed, SENSITIVE, STORED, strictest } from './origin';
import { TEXT, unknownShape, wholeRow, wrapped, type Origin, type Output, type Shape, type StoredText } from './origin';
import type { MaskRules } from './rules';
import { Scope, type Naming } from './scope';
import { statementRows, statementValue } from './statement-sources';
import type { Findings } from './text-samples';

export interface Setting {
  readonly rules: MaskRules;
  readonly definitions: Pick<Definitions, 'get'>;
  readonly postgres: boolean;
  readonly parameters: readonly unknown[];
  /** Also follows what only chooses rows, which an error message or a plan can still quote. */
  readonly thorough: boolean;
  /** Without these, a pass only notes that the query cuts a text, and does not follow which. */
  readonly findings: Findings | undefined;
  isBuiltIn(name: readonly string[], quoted?: boolean): boolean;
}

/** One WITH clause by folded name, of which the first `visible` are in sight. */
interface Ctes {
  readonly byName: Map<string, { name: string; index: number; shape(): Shape }[]>;
  readonly visible: number;
  readonly outer: Ctes | undefined;
}

/** The nearest comes last. */
function ctesNamed(folded: string, ctes: Ctes | undefined): { name: string; shape(): Shape }[] {
  if (!ctes) return [];
  return [...ctesNamed(folded, ctes.outer), ...(ctes.byName.get(folded) ?? []).filter(({ index }) => index < ctes.visible)];
}

/** What the table names in a query mean. */
interface Place {
  readonly ctes?: Ctes;
  readonly home?: readonly string[];
  /** Inside a function, a name that no source has is a parameter or a variable. */
  readonly inRoutine?: boolean;
  readonly inView?: boolean;
}

const TOP: Place = {};
const NO_ROWS = unknownShape(CONSTANT);
const MOST_STEPS = 2_000_000;
const SYSTEM_COLUMNS = /^(ctid|[xc]m(in|ax)|tableoid|gp_segment_id)$/;
/** The columns of built-in functions, and casts that change no text. */
const USUAL_FIELDS = /^(key|value|ordinality|name|text)$/;
const HIDDEN_COLUMNS = /^(_rowid|__doris_row_store_col__)$/i;

/** The shapes of tables that rest on nothing else. */
const plainShapes = new WeakMap<Relation, { rules: MaskRules; shape: Shape }>();

/** Follows each column of a query back to the tables that its values come from. One tracer serves one pass. */
export class Tracer {
  /** Every definition that the pass asked for, whether or not it was there. */
  readonly wanted = new Map<string, Wanted>();
  /** The most sensitive thing that the pass came across. */
  touched = CONSTANT;
  callsRoutine = false;
  /** Present if the query cuts a text: those that `findings` lacks. */
  unexamined: Map<string, StoredText> | undefined;
  private hasPairs = false;
  private readonly shapes = new Map<string, Shape | undefined>();
  private readonly naming: Naming;
  private steps = 0;

  constructor(private readonly setting: Setting) {
    this.naming = {
      fold: setting.postgres ? (name) => name : foldName,
      hasRowValues: setting.postgres,
      guess: (name, origin) => (origin !== CONSTANT && setting.rules.hidesField(name) ? strictest([origin, SENSITIVE]) : origin),
    };
  }

  query(query: Query, place = TOP, outer?: Scope): Shape {
    // A RangeError, like that of a full stack, means that the statement cannot be followed.
    if ((this.steps += 1 + query.ctes.length) > MOST_STEPS) throw new RangeError('Too many steps');
    const byName: Ctes['byName'] = new Map();
    const seeing = (visible: number): Place => ({ ...place, ctes: { byName, visible, outer: place.ctes } });
    const inner = query.ctes.length > 0 ? seeing(Infinity) : place;
    query.ctes.forEach((cte, index) => {
      const folded = this.naming.fold(cte.name);
      if (!byName.has(folded)) byName.set(folded, []);
      byName.get(folded)!.push({ name: cte.name, index, shape: this.cte(cte, query.recursive ? inner : seeing(index), outer) });
    });
    return combined(
      query.branches.map((branch) => ('items' in branch ? this.select(branch, inner, outer) : this.query(branch, inner, outer))),
    );
  }

  /** A recursive one is followed again until nothing more flows into its columns. */
  private cte({ query, columns }: Cte, place: Place, outer: Scope | undefined): () => Shape {
    let shape: Shape | undefined;
    let [running, recurs] = [false, false];
    const extent = ({ level, texts, rewritten }: Origin = CONSTANT) => [level, texts?.length, rewritten];
    const levels = (of?: Shape) => of && [of.rest, ...of.columns.map(({ origin }) => origin)].map(extent).join();
    return () => {
      if (running) recurs = true;
      if (running || shape) return shape ?? NO_ROWS;
      running = true;
      for (let before; !shape || (recurs && levels(shape) !== before);) {
        before = levels(shape);
        shape = renamed(this.query(query, place, outer), columns);
      }
      running = false;
      return shape;
    };
  }

  private select(select: Select, place: Place, outer: Scope | undefined): Shape {
    const scope = new Scope(this.naming, outer, select.mergesColumns);
    for (const source of select.sources) {
      const earlier = scope.bindings.length;
      let shape: Shape | undefined;
      const beside = () => {
        const lateral = new Scope(this.naming, outer, select.mergesColumns);
        lateral.bindings.push(...scope.bindings.slice(0, earlier));
        return lateral;
      };
      scope.bindings.push({
        name: nameOf(source),
        isCall: 'call' in source,
        shape: () => (shape ??= this.source(source, place, outer, beside)),
      });
    }
    const columns: Output[] = [];
    const rests: Origin[] = [];
    let exact = true;
    for (const item of select.items) {
      const { name, value, spreads } = item;
      const each = spreads && eachIn(value);
      const stars = 'column' in value && value.star && !spreads && scope.star(value.column.at(-1));
      const shapes = each ? [this.rowsOf({ call: each }, scope, place)] : stars;
      if (shapes) {
        for (const shape of shapes) {
          for (const column of shape.columns) columns.push(column);
          if (shape.rest) rests.push(shape.rest);
          exact &&= shape.exact && !select.mergesColumns;
          this.touch(wholeRow(shape));
        }
        continue;
      }
      const origin = this.expression(value, scope, place);
      if (spreads) rests.push(origin);
      else columns.push({ name, origin });
      if (!this.setting.postgres) scope.addItem(item, origin);
    }
    if (this.setting.thorough) {
      for (const binding of scope.bindings) binding.shape();
      for (const condition of select.conditions) this.expression(condition, scope, place);
    }
    return { columns, rest: rests.length > 0 ? strictest(rests) : undefined, exact: exact && rests.length === 0 };
  }

  private source(source: Source, place: Place, outer: Scope | undefined, beside: () => Scope): Shape {
    if ('query' in source) return renamed(this.query(source.query, place, source.lateral ? beside() : outer), source.columns);
    if ('table' in source) {
      const shape = renamed(this.table(source.table, place), source.columns);
      return this.hasPairs ? pairedAnew(shape) : shape;
    }
    const scope = beside();
    const name =
      'args' in source.call && this.setting.rules.column([`${source.call.call}()`]) !== 'exempt' ? source.call.call : '';
    // PostgreSQL has no functions by the short names of Doris's, so there they are the user's.
    const foreign =
      name.startsWith('pg_') === this.setting.postgres && statementRows(name, source.columns, place.inView === true);
    if (foreign) return (this.touch(SENSITIVE), foreign);
    return renamed(this.rowsOf(source, scope, place), source.columns);
  }

  private rowsOf(source: Parameters<typeof functionRows>[0], scope: Scope, place: Place): Shape {
    const shape = functionRows(source, (expression) => this.expression(expression, scope, place), this.naming);
    this.hasPairs ||= shape.columns.some(({ origin }) => origin.intact);
    return shape;
  }

  private table(name: readonly string[], place: Place): Shape {
    const { fold } = this.naming;
    const namesakes = name.length === 1 ? ctesNamed(fold(name[0]!), place.ctes) : [];
    if (namesakes.length > 0 && namesakes.at(-1)!.name === name[0]) return namesakes.at(-1)!.shape();
    // Whether letter case tells a CTE from a table depends on the server's settings.
    const shapes = [...namesakes.map((cte) => cte.shape()), this.defined('relation', name, place)].filter(
      (shape) => shape !== undefined,
    );
    if (shapes.length === 0) return unknownShape(doubted(`the columns of ${name.join('.')} could not be read`));
    return shapes.length === 1 ? shapes[0]! : unknownShape(strictest(shapes.map(wholeRow)));
  }

  private expression(expression: Expression, scope: Scope, place: Place): Origin {
    this.steps++;
    if ('column' in expression) return this.touch(this.column(expression.column, expression.star, scope, place));
    if ('query' in expression) return wholeRow(this.query(expression.query, place, scope));
    if ('parameter' in expression) return unbound(place);
    return 'args' in expression ? this.touch(this.call(expression, scope, place)) : CONSTANT;
  }

  private column(path: readonly string[], star: boolean | undefined, scope: Scope, place: Place): Origin {
    const [name = '', source] = path.toReversed();
    if (star) return strictest(scope.star(path.at(-1)).map(wholeRow));
    const { postgres, rules } = this.setting;
    if (source === undefined)
      return scope.column(name) ?? (HIDDEN_COLUMNS.test(name) ? doubted(`${name} stands for other columns`) : unbound(place));
    const origin = scope.qualified(source, name);
    // A view's definition writes every call with parentheses.
    if (origin && postgres && !place.inView && name !== source && scope.mayCall(source, name))
      return this.orCalled(origin, [name], origin, place);
    if (origin || (postgres && SYSTEM_COLUMNS.test(name))) return origin ?? CONSTANT;
    // PostgreSQL reads `t.name` as `name(t)` when there is no such column. Doris reads it as a field of the column `t`.
    if (postgres && scope.has(source)) return this.call({ call: name, args: [{ column: [source], star: true }] }, scope, place);
    const parts = path.map((part) => scope.column(part) && (rules.hidesField(name) ? SENSITIVE : scope.column(part)));
    if (parts.some(Boolean) || place.inRoutine) return strictest(parts);
    return doubted(`${path.join('.')} could not be followed`);
  }

  private call(call: Call, scope: Scope, place: Place): Origin {
    const originOf = (arg: Expression) => this.expression(arg, scope, place);
    // PostgreSQL lets a user overload `count`, but `count(*)` is always the server's.
    const surelyBuiltIn = call.call === 'count' && (this.setting.postgres ? call.args.length === 0 : !call.quoted);
    if (isCount(call) && (call.call === IGNORE || surelyBuiltIn || !this.ownRoutine(call, place))) {
      if (this.setting.thorough) call.args.forEach(originOf);
      return CONSTANT;
    }
    const each = eachIn(call);
    if (each && call.args.length === 2 && 'literal' in call.args[1]! && call.args[1].literal === 'key')
      return changed(this.rowsOf({ call: each }, scope, place).columns[0]?.origin ?? SENSITIVE);
    if (!call.fields?.length || place.inView) return this.result(call, originOf, place);
    const holder = originOf(call.args[0]!);
    const member = this.result(call, (arg) => (arg === call.args[0] ? holder : originOf(arg)), place);
    const [row] = call.args;
    const hasField = 'column' in row! && row.column.length === 1 && scope.hasField(row.column[0]!, call.fields[0]!);
    return this.orCalled(member, call.fields.slice(Number(hasField)), holder, place);
  }

  /** PostgreSQL reads `(x).name` as `name(x)` where `x` has no such field. */
  private orCalled(member: Origin, names: readonly string[], holder: Origin, place: Place): Origin {
    for (const name of names) {
      const call = { call: name, args: [{ column: [] }] };
      if (USUAL_FIELDS.test(name)) continue;
      const operand = strictest([holder, member]);
      member = strictest([member, this.result(call, () => operand, place)]);
    }
    return member;
  }

  private ownRoutine({ call, schema, quoted }: Call, place: Place): Shape | undefined {
    const name = schema === undefined ? [call] : [schema, call];
    return this.setting.isBuiltIn(name, quoted) ? undefined : this.defined('routine', name, place);
  }

  private result(call: Call, originOf: (arg: Expression) => Origin, place: Place): Origin {
    const { rules } = this.setting;
    // The $1 in a function's body is not the statement's.
    const parameters = place.inRoutine ? [] : this.setting.parameters;
    if (rules.column([`${call.call}()`]) === 'exempt') return changed(strictest(call.args.map(originOf)));
    const own = this.ownRoutine(call, place);
    // A function of the user's may take a document apart, however much its name is like a built-in's.
    const judged = own && isTrustedName(call.call) ? { ...call, call: RECODE } : call;
    const origin = applied(judged, {
      originOf,
      parameters,
      hidesField: (key) => rules.hidesField(key),
      cut: (text) => this.cut(text),
    });
    this.callsRoutine ||= own !== undefined;
    const foreign = statementValue(call.call);
    return foreign && origin.level < Level.Masked ? foreign : strictest([origin, own && wholeRow(own)]);
  }

  private cut(origin: Origin): Origin {
    if (!origin.texts) return origin;
    this.unexamined ??= new Map();
    for (const text of origin.texts) {
      const finding = this.setting.findings?.get(idOf(text));
      if (finding) return doubted(finding);
      if (finding === undefined) this.unexamined.set(idOf(text), text);
    }
    return { ...wrapped(origin), rewritten: true };
  }

  /** Nothing for a name that means nothing. */
  private defined(kind: Wanted['kind'], written: readonly string[], { home = [] }: Place): Shape | undefined {
    const wanted = { kind, name: [...home.slice(0, Math.max(0, home.length + 1 - written.length)), ...written] };
    const key = keyOf(wanted);
    if (this.shapes.has(key)) return this.shapes.get(key);
    this.wanted.set(key, wanted);
    // One that leads back to itself adds nothing new the second time.
    this.shapes.set(key, NO_ROWS);
    const shapes = this.setting.definitions
      .get(key)
      ?.map((found) => ('columns' in found ? this.relation(found) : this.routine(found, written)));
    const unread = unknownShape(doubted(`the definition of ${written.join('.')} could not be read`));
    const shape = !shapes ? unread : shapes.length > 1 ? unknownShape(strictest(shapes.map(wholeRow))) : shapes[0];
    this.shapes.set(key, shape);
    return shape;
  }

  private relation(relation: Relation): Shape {
    const { path, columns, view, home, parent, partial } = relation;
    const { rules, postgres, findings } = this.setting;
    if (!findings && plainShapes.get(relation)?.rules === rules) return plainShapes.get(relation)!.shape;
    const place = { home, inView: true };
    const hidden = (what: string) =>
      doubted(`the definition of ${what} cannot be read${postgres ? '' : ' (it needs SHOW VIEW)'}`);
    const beneath = view === 'hidden' ? unknownShape(hidden(`the view ${path.at(-1)}`)) : view && this.query(view, place);
    const inView =
      beneath &&
      renamed(
        beneath,
        columns.map(({ name }) => name),
      ).columns;
    const inParent = parent && this.table(parent, place).columns;
    const scope = new Scope(this.naming, undefined);
    const outputs = columns.map((column, index) => {
      const own = ownOrigin(relation, column, rules, findings !== undefined);
      const inherited = inParent?.find(({ name }) => name === column.name)?.origin;
      if (inView?.[index]) return { name: column.name, origin: viewOrigin(own, inView[index].origin, path, column) };
      // A partition's values are its own to sample.
      return { name: column.name, origin: own !== CONSTANT && inherited?.level === Level.Masked ? inherited : own };
    });
    const shape = { columns: outputs, exact: !partial };
    scope.bindings.push({ name: path.at(-1), shape: () => shape });
    // A generated column can use an earlier one, and what it uses is touched only if the column itself is.
    const { touched } = this;
    columns.forEach(({ name, generated }, index) => {
      if (!generated || outputs[index]!.origin === CONSTANT) return;
      const origin = generated === 'hidden' ? hidden(name) : this.expression(generated, scope, place);
      outputs[index]!.origin = strictest([outputs[index]!.origin, origin]);
    });
    this.touched = touched;
    if (!findings && !view && !parent && !columns.some(({ generated }) => generated)) plainShapes.set(relation, { rules, shape });
    // A MySQL view's columns are those of its query.
    return columns.length === 0 && beneath ? this.named(beneath, path) : shape;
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

  private routine({ queries, looseNames, home }: Routine, name: readonly string[]): Shape {
    if (!queries) return unknownShape(doubted(`what ${name.join('.')}() reads cannot be worked out`));
    const place = { home, inRoutine: true };
    const origins = queries.map((query) => wholeRow(this.query(query, place)));
    for (const parts of looseNames) {
      if (this.setting.rules.hidesField(parts.at(-1)!)) origins.push(SENSITIVE);
      const kinds = this.setting.isBuiltIn(parts) ? (['relation'] as const) : (['relation', 'routine'] as const);
      for (const shape of kinds.map((kind) => this.defined(kind, parts, place))) if (shape) origins.push(wholeRow(shape));
    }
    // What it reads can pass through its variables, and be cut there.
    const origin = this.cut(strictest(origins));
    return unknownShape(origin.level === Level.Masked ? doubted(`${name.join('.')}() can read a masked column`) : origin);
  }

  private touch(origin: Origin): Origin {
    if (origin.level > this.touched.level) this.touched = origin;
    return origin;
  }
}

/** A function's parameter or variable can hold a table's value. */
const unbound = ({ inRoutine }: Place) => (inRoutine ? STORED : CONSTANT);
