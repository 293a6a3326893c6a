import type { Scope } from '../../engines/catalog';
import { rowCount, type RowSet } from '../../engines/rows';
import type { Server, Step } from '../../engines/session';
import { outlineOf } from '../../sql/outline/outline-of';
import type { CheckedStatement } from '../../sql/statement';
import type { Database } from '../database';
import { maskCells } from './cell-by-cell';
import { cleanerFor, hideCredentials } from './credentials';
import { quotesDocument } from './documents';
import { Inquiry, type Forecast } from './inquiry';
import { maskListing } from './listings';
import { mayQuoteRows, quotesBrokenJson, withoutValues } from './messages';
import { CONSTANT, Level, originsOf, STATEMENT, strictest, type Origin } from './origin';
import { withoutConstants } from './plan-constants';
import type { MaskRules } from './rules';
import { maskStatistics } from './statistics';

/** The masking of one run of a caller's statement. */
export class StatementMask {
  /** To be sent in the statement's own batch. */
  readonly before: Step[] = [];
  readonly after: Step[] = [];
  private readonly inquiry: Inquiry;
  private readonly forecast: Forecast | undefined;

  constructor(
    private readonly database: Database,
    private readonly rules: MaskRules,
    private readonly scope: Scope,
    private readonly statement: CheckedStatement,
    server: Server,
    /** No row will be shown, so only an error needs masking. */
    private readonly unseen = false,
  ) {
    this.inquiry = new Inquiry(database, rules, scope, outlineOf(statement), statement.values);
    if (statement.kind === 'show' || unseen) return;
    const { lookup, plain } = (this.forecast = this.inquiry.forecast(statement.kind === 'explain'));
    const steps = this.inquiry.stepsOf(lookup, server);
    // A view can be redefined while the statement waits for it. Where no lock rules that out, both readings count.
    if (!this.inquiry.source.locksDefinitions) this.before = steps;
    if (this.inquiry.source.locksDefinitions || !plain) this.after = steps;
  }

  /** Masks `result` in place. `results` are those of `before`, and of as much of `after` as arrived. */
  async apply(result: RowSet, results: readonly RowSet[]): Promise<RowSet> {
    const { statement, inquiry, forecast, before, after } = this;
    const names = result.columns.map((column) => column.name);
    if (rowCount(result) === 0 || this.unseen) return result;
    if (!forecast) return maskListing(this.database, this.rules, result);

    const readings = [results.slice(0, before.length), results.slice(before.length)]
      .filter((answers, index) => answers.length > 0 && answers.length === [before, after][index]!.length)
      .map((answers) => forecast.lookup.read(answers));
    const proven = forecast.proven(result);
    const traces = proven ? [proven] : [];
    if (!proven && readings.length === 0) readings.push(new Map());
    for (const known of readings) traces.push(await inquiry.settle(known, statement.kind === 'explain'));
    if (statement.kind === 'query') {
      const origins = traces.map(({ shape }) => originsOf(shape, names));
      const tree = statement.syntax && 'tree' in statement.syntax ? statement.syntax.tree : undefined;
      const isOnStatistics = tree && 'SelectStmt' in tree && statement.text.includes('pg_stats');
      const done = isOnStatistics ? await maskStatistics(this.database, this.scope, tree.SelectStmt, result) : [];
      const agreed = names.map((_, index) => (done.includes(index) ? CONSTANT : ofAll(origins.map((each) => each[index]))));
      const kinds = new Set(traces.flatMap(({ configuration }) => [...configuration]));
      if (kinds.size > 0) {
        const clean = await cleanerFor(this.database, this.scope, kinds);
        hideCredentials(this.database, result, clean, kinds.has('settings') || kinds.has('setting'));
      }
      return this.database.masking.rows(result, maskCells(this.database, result, agreed));
    }
    // PostgreSQL's planner reads no row, unless a function does.
    const read = traces.filter(({ callsRoutine }) => callsRoutine || !inquiry.postgres).map(({ touched }) => touched);
    const { level } = strictest(read);
    return level > Level.Constant && this.database.server.engine !== 'doris' ? this.maskPlan(result, level) : result;
  }

  async applyToError(error: unknown): Promise<unknown> {
    // The WHERE of a listing can hold a subquery.
    const readsNoRow = this.statement.kind === 'show' && !/\(/.test(this.statement.text);
    if (readsNoRow || !mayQuoteRows(error, this.inquiry.postgres)) return error;
    const trace = await this.inquiry.settle(new Map(), true).catch(() => undefined);
    const risky = quotesBrokenJson(error) ? Level.Stored : Level.Document;
    if (!trace || trace.touched.level >= risky || quotesDocument(error.message, this.rules)) return withoutValues(error);
    const clean = await cleanerFor(this.database, this.scope, trace.configuration).catch(() => undefined);
    return clean?.(error.message) === error.message ? error : withoutValues(error);
  }

  /** `level` is that of the most sensitive thing that the planner can have read. */
  private maskPlan(result: RowSet, level: number): RowSet {
    const written = [this.statement.text, ...this.statement.values].join('\n');
    const hides = (constant: string) =>
      (level >= Level.Document || quotesDocument(constant, this.rules)) && !written.includes(constant);
    for (const row of result.rows) {
      row.forEach((cell, index) => {
        if (typeof cell === 'string' && (row[index] = withoutConstants(cell, this.database.server.engine, hides)) !== cell)
          this.database.masking.note('constants in the plan');
      });
    }
    return result;
  }
}

const ofAll = (readings: readonly (Origin | undefined)[]) =>
  readings.every((origin) => origin === STATEMENT) ? STATEMENT : strictest(readings);
