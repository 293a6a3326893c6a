import { foldName } from '../../sql/mysql/tokens';
import { CARRY, CAST_TO, IGNORE, nameOf, RECODE, VARIABLE } from '../../sql/outline/outline';
import type { Call, Expression, Item, Query, Select, Source } from '../../sql/outline/outline';
import { configurationFrom, configurationIn, type Configuration } from './configuration';
import { ctesNamed, ctesOf, type Ctes } from './ctes';
import { DefinedShapes, type Follower, type Place } from './defined-shapes';
import type { Definitions } from './definitions';
import { eachIn, functionRows, ORDINALITY, pairedAnew, type FunctionSource } from './function-rows';
import { applied, isCount, isTrustedName } from './operations';
import { changed, combined, CONSTANT, doubted, idOf, Level, renamed, SENSITIVE, STORED, strictest, TEXT } from './origin';
import { unknownShape, wholeRow, wrapped, type Origin, type Output, type Shape, type StoredText } from './origin';
import { fieldsTaken, recordIn, rowValue } from './row-values';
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

const TOP: Place = {};
const MOST_STEPS = 2_000_000;
const SYSTEM_COLUMNS = /^(ctid|[xc]m(in|ax)|tableoid|gp_segment_id)$/;
/** MariaDB's system-versioned tables have these without declaring them. */
const PERIOD_COLUMNS = /^row_(start|end)$/i;
/** The columns of built-in functions, and casts that change no text. */
const USUAL_FIELDS = /^(key|value|ordinality|name|text)$/;
const HIDDEN_COLUMNS = /^(_rowid|__doris_row_store_col__)$/i;

/** Follows each column of a query back to the tables that its values come from. One tracer serves one pass. */
export class Tracer implements Follower {
  readonly defined: DefinedShapes;
  /** The most sensitive thing that the pass came across. */
  touched = CONSTANT;
  callsRoutine = false;
  readonly configuration = new Set<Configuration>();
  /** Present if the query cuts a text: those that `findings` lacks. */
  unexamined: Map<string, StoredText> | undefined;
  readonly naming: Naming;
  private hasPairs = false;
  private steps = 0;

  constructor(private readonly setting: Setting) {
    this.naming = {
      fold: setting.postgres ? (name) => name : foldName,
      hasRowValues: setting.postgres,
      guess: (name, origin) => (origin !== CONSTANT && setting.rules.hidesField(name) ? strictest([origin, SENSITIVE]) : origin),
    };
    this.defined = new DefinedShapes(setting, this);
  }

  query(query: Query, place = TOP, outer?: Scope): Shape {
    // A RangeError, like that of a full stack, means that the statement cannot be followed.
    if ((this.steps += 1 + query.ctes.length) > MOST_STEPS) throw new RangeError('Too many steps');
    const inner = query.ctes.length > 0 ? this.withCtes(query, place, outer) : place;
    const shapes = query.branches.map((branch) =>
      'items' in branch ? this.select(branch, inner, outer) : this.query(branch, inner, outer),
    );
    return shapes.length > 1 ? this.madeAlike(combined(shapes)) : combined(shapes);
  }

  /** A cast of the user's can run wherever a value is computed, with nothing to name it. Present if one may be sensitive. */
  private unseenCast(): Origin | undefined {
    const casts = this.setting.postgres ? this.defined.shape('routine', [CAST_TO], TOP) : undefined;
    const origin = casts && wholeRow(casts);
    return origin?.level === Level.Masked ? this.touch(origin) : undefined;
  }

  /** The server casts the branches of a union, and the columns of USING, to one type. */
  private madeAlike(shape: Shape): Shape {
    const origin = this.unseenCast();
    if (!origin) return shape;
    return { ...shape, columns: shape.columns.map(({ name }) => ({ name, origin })), rest: shape.rest && origin };
  }

  private withCtes(query: Query, place: Place, outer: Scope | undefined): Place {
    const follow = (body: Query, ctes: Ctes) => this.query(body, { ...place, ctes }, outer);
    return { ...place, ctes: ctesOf(query, place.ctes, this.naming.fold, follow) };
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
      const shapes = this.spread(item, scope, place);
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
      if (spreads) rests.push(changed(origin));
      else columns.push({ name, origin });
      if (!this.setting.postgres) scope.addItem(item, origin);
    }
    if (this.setting.thorough) {
      const shapes = scope.bindings.map((binding) => binding.shape());
      // A natural join compares columns that it does not name.
      if (select.mergesColumns) for (const shape of shapes) this.touch(wholeRow(shape));
      for (const condition of select.conditions) this.expression(condition, scope, place);
    }
    const shape = { columns, rest: rests.length > 0 ? strictest(rests) : undefined, exact: exact && rests.length === 0 };
    return select.mergesColumns ? this.madeAlike(shape) : shape;
  }

  /** What a star stands for, where that is known column by column. */
  private spread({ value, spreads }: Item, scope: Scope, place: Place): Shape[] | undefined {
    if (!spreads) return 'column' in value && value.star ? scope.star(value.column.at(-1)) : undefined;
    const each = eachIn(value);
    if (each) return [this.rowsOf({ call: each }, scope, place)];
    const [row, key] = 'args' in value && value.fields ? value.args : [];
    const record = row && !key && 'column' in row ? recordIn(this.expression(row, scope, place)) : undefined;
    return record && [record];
  }

  private source(source: Source, place: Place, outer: Scope | undefined, beside: () => Scope): Shape {
    if ('query' in source) return renamed(this.query(source.query, place, source.lateral ? beside() : outer), source.columns);
    if ('table' in source) {
      const shape = renamed(this.table(source.table, place), source.columns);
      return this.hasPairs ? pairedAnew(shape) : shape;
    }
    const scope = beside();
    const name = 'args' in source.call && !this.isExempt(source.call) ? source.call.call : '';
    // PostgreSQL has no functions by the short names of Doris's, so there they are the user's.
    const foreign =
      name.startsWith('pg_') === this.setting.postgres && statementRows(name, source.columns, place.inView === true);
    if (foreign) return (this.touch(SENSITIVE), foreign);
    return renamed(this.declaredRows(source, scope, place) ?? this.rowsOf(source, scope, place), source.columns);
  }

  /** The columns of a function of the user's, where each is known. Its operands can reach any of them. */
  private declaredRows({ call, fields, numbered }: FunctionSource, scope: Scope, place: Place): Shape | undefined {
    if (!('args' in call) || fields?.length || this.isExempt(call)) return undefined;
    const own = this.ownRoutine(call, place);
    if (!own?.columns.length) return undefined;
    const given = this.touch(this.fromOperands(call, own, (arg) => this.expression(arg, scope, place), place));
    this.touch(wholeRow(own));
    const columns = own.columns.map(({ name, origin }) => ({ name, origin: strictest([origin, given]) }));
    return { columns: numbered ? [...columns, ORDINALITY] : columns, exact: true };
  }

  private rowsOf(source: FunctionSource, scope: Scope, place: Place): Shape {
    const shape = functionRows(source, (expression) => this.expression(expression, scope, place), this.naming);
    this.hasPairs ||= shape.columns.some(({ origin }) => origin.intact);
    // A value that does not fit its column's type is quoted, whether or not the column is used.
    if (source.fields?.length) this.touch(wholeRow(shape));
    return shape;
  }

  table(name: readonly string[], place: Place): Shape {
    const { fold } = this.naming;
    const namesakes = name.length === 1 ? ctesNamed(fold(name[0]!), place.ctes) : [];
    if (namesakes.length > 0 && namesakes.at(-1)!.name === name[0]) return namesakes.at(-1)!.shape();
    // Whether letter case tells a CTE from a table depends on the server's settings.
    const shapes = [...namesakes.map((cte) => cte.shape()), this.defined.shape('relation', name, place)].filter(
      (shape) => shape !== undefined,
    );
    if (shapes.length === 0) return unknownShape(doubted(`the columns of ${name.join('.')} could not be read`));
    return shapes.length === 1 ? shapes[0]! : unknownShape(strictest(shapes.map(wholeRow)));
  }

  expression(expression: Expression, scope: Scope, place: Place): Origin {
    this.steps++;
    if ('column' in expression) return this.touch(this.column(expression.column, expression.star, scope, place));
    if ('query' in expression) return wholeRow(this.query(expression.query, place, scope));
    if ('parameter' in expression) return unbound(place);
    return 'args' in expression ? this.touch(this.call(expression, scope, place)) : CONSTANT;
  }

  private column(path: readonly string[], star: boolean | undefined, scope: Scope, place: Place): Origin {
    const [name = '', source] = path.toReversed();
    if (star) return strictest(scope.star(path.at(-1)).map((shape) => rowValue(shape)));
    const { postgres, rules } = this.setting;
    if (source === undefined)
      return scope.column(name) ?? (HIDDEN_COLUMNS.test(name) ? doubted(`${name} stands for other columns`) : unbound(place));
    const origin = scope.qualified(source, name);
    // A view's definition writes every call with parentheses.
    if (origin && postgres && !place.inView && name !== source && scope.mayCall(source, name))
      return this.orCalled(origin, [name], origin, place);
    if (origin || (postgres ? SYSTEM_COLUMNS.test(name) : PERIOD_COLUMNS.test(name) && scope.has(source)))
      return origin ?? CONSTANT;
    // PostgreSQL reads `t.name` as `name(t)` when there is no such column. Doris reads it as a field of the column `t`.
    if (postgres && scope.has(source)) return this.call({ call: name, args: [{ column: [source], star: true }] }, scope, place);
    const parts = path.map((part) => scope.column(part) && (rules.hidesField(name) ? SENSITIVE : scope.column(part)));
    if (parts.some(Boolean) || place.inRoutine) return strictest(parts);
    return doubted(`${path.join('.')} could not be followed`);
  }

  private call(call: Call, scope: Scope, place: Place): Origin {
    const originOf = (arg: Expression) => this.expression(arg, scope, place);
    // A caller cannot set one, so what it holds was left there by a function, perhaps in an earlier call.
    if (call.call === VARIABLE) return doubted('a function can leave any value in a variable');
    // PostgreSQL lets a user overload `count`, but `count(*)` is always the server's.
    const surelyBuiltIn = call.call === 'count' && (this.setting.postgres ? call.args.length === 0 : !call.quoted);
    if (isCount(call) && (call.call === IGNORE || surelyBuiltIn || !this.ownRoutine(call, place))) {
      if (this.setting.thorough) call.args.forEach(originOf);
      return CONSTANT;
    }
    const each = eachIn(call);
    if (each && call.args.length === 2 && 'literal' in call.args[1]! && call.args[1].literal === 'key')
      return changed(this.rowsOf({ call: each }, scope, place).columns[0]?.origin ?? SENSITIVE);
    return call.fields?.length ? this.field(call, scope, place) : this.result(call, originOf, place);
  }

  /** PostgreSQL's `(x).a.b`. */
  private field(call: Call, scope: Scope, place: Place): Origin {
    const [row, ...keys] = call.args as [Expression, ...Expression[]];
    const all = call.fields!;
    const [holder, taken] = fieldsTaken(this.expression(row, scope, place), all.length === keys.length ? all : []);
    const fields = all.slice(taken);
    if (fields.length === 0) return holder;
    const rest = { ...call, args: [row, ...keys.slice(taken)], fields };
    const member = this.result(rest, (arg) => (arg === row ? holder : this.expression(arg, scope, place)), place);
    if (place.inView) return member;
    const hasField = taken === 0 && 'column' in row && row.column.length === 1 && scope.hasField(row.column[0]!, fields[0]!);
    return this.orCalled(member, fields.slice(Number(hasField)), holder, place);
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
    return this.setting.isBuiltIn(name, quoted) ? undefined : this.defined.shape('routine', name, place);
  }

  private isExempt({ call }: Call): boolean {
    return this.setting.rules.exemptsFunction(call);
  }

  private result(call: Call, originOf: (arg: Expression) => Origin, place: Place): Origin {
    if (this.isExempt(call)) return changed(strictest(call.args.map(originOf)));
    const own = this.ownRoutine(call, place);
    const origin = this.fromOperands(call, own, originOf, place);
    const foreign = statementValue(call.call);
    if (foreign && origin.level < Level.Masked) return foreign;
    return strictest([origin, own && wholeRow(own), this.configurationText(call)]);
  }

  private configurationText(call: Call): Origin | undefined {
    const text = this.setting.postgres ? configurationFrom(call) : undefined;
    if (!text) return undefined;
    this.noteSource(text.table);
    return this.setting.findings ? { ...TEXT, texts: [text] } : TEXT;
  }

  private fromOperands(call: Call, own: Shape | undefined, originOf: (arg: Expression) => Origin, place: Place): Origin {
    const { rules } = this.setting;
    this.callsRoutine ||= own !== undefined;
    // The $1 in a function's body is not the statement's.
    const parameters = place.inRoutine ? [] : this.setting.parameters;
    // A function of the user's may take a document apart, however much its name is like a built-in's.
    const name = own && isTrustedName(call.call) ? RECODE : !own && call.call.startsWith(CAST_TO) ? CARRY : call.call;
    const origin = applied(name === call.call ? call : { ...call, call: name }, {
      originOf,
      parameters,
      hidesField: (key) => rules.hidesField(key),
      cut: (text) => this.cut(text),
    });
    return own || call.args.length > 0 ? (this.unseenCast() ?? origin) : origin;
  }

  cut(origin: Origin): Origin {
    if (!origin.texts) return origin;
    this.unexamined ??= new Map();
    for (const text of origin.texts) {
      const finding = this.setting.findings?.get(idOf(text));
      if (finding) return doubted(finding);
      if (finding === undefined) this.unexamined.set(idOf(text), text);
    }
    return { ...wrapped(origin), rewritten: true };
  }

  noteSource(name: readonly string[]): void {
    const kind = configurationIn(name);
    if (kind) this.configuration.add(kind);
  }

  private touch(origin: Origin): Origin {
    if (origin.level > this.touched.level) this.touched = origin;
    return origin;
  }
}

/** A function's parameter or variable can hold a table's value. */
const unbound = ({ inRoutine }: Place) => (inRoutine ? STORED : CONSTANT);
