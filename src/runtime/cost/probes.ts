import type { Scope } from '../../engines/catalog';
import type { Cell } from '../../engines/rows';
import { WHOLE } from '../../engines/wire/exchange';
import { CANCELLED } from '../../errors/reasons/calls';
import { hasReason } from '../../errors/sluice-error';
import { inputsOf, type Plan, type PlanNode } from '../../plan/model';
import { qualified, quote } from '../../plan/names';
import { readPlan } from '../../plan/read';
import { sql } from '../../sql/template';
import { writtenOut } from '../../sql/written-out';
import type { Database } from '../database';
import { aliasOf, correctRows, isForeign, isWindow, unknownsIn } from './guesses';
import { outputsOf, standalone, tableIn, whereOf, type Standalone } from './standalone';

/** For all the questions about one plan. */
const BUDGET_MS = 2000;
/** What PostgreSQL guesses for a series whose ends it does not know. */
const GUESSED_SERIES = 1000;
/** The step may have a time zone after it. */
const STEPS_BY_TIME = /::interval[^:]*(::text)?\)$/;
const [LONGEST_SERIES, SERIES_COUNTED] = [1_000_000, 100];
const [RANGES_LISTED, RANGES_PLANNED] = [10_000, 8];

/**
 * Asks PostgreSQL what its plan leaves open. The questions are made from the plan's text, so they pass the guard as a caller's
 * would. One that fails or takes too long leaves the planner's figure standing. No value that they read reaches an answer.
 */
export class Probes {
  private readonly deadline = performance.now() + BUDGET_MS;
  private readonly answers = new Map<string, Cell[][] | undefined>();

  constructor(
    private readonly database: Database,
    private readonly scope: Scope,
    private readonly plan: Plan,
  ) {}

  /** A plan shows only the rows that pass an index scan's filter, and not how many the index finds. */
  async countIndexMatches(scans: readonly PlanNode[]): Promise<void> {
    for (const scan of scans) {
      if (!scan.condition || isForeign(scan.condition, scan)) continue;
      const rows = await this.rowsMatching(scan, [scan.condition]);
      if (rows !== undefined) scan.estimatedRowsRead = rows;
    }
  }

  /** The planner measures a series of integers from version 12, and any other from 18. Before that, each has 1,000 rows. */
  async measureSeries(): Promise<void> {
    if (parseInt(this.database.server.version ?? '') >= 18) return;
    for (const node of this.plan.nodes) {
      const { call, runs = 1 } = guessedSeries(node) ?? {};
      if (!call || isForeign(call.replace('generate_series', ''), node)) continue;
      const size = (span: string) => (STEPS_BY_TIME.test(call) ? `EXTRACT(epoch FROM ${span})::float8` : `(${span})::float8`);
      const ratio = `${size('column2 - column1')} / ${size('column3')}`;
      const [[steps] = []] =
        (await this.ask(`SELECT ${ratio} FROM (VALUES ${call.slice(call.indexOf('('), -1)}, 1)) ends`)) ?? [];
      if (typeof steps !== 'number') continue;
      const length = Math.max(1, Math.floor(steps + 1));
      correctRows(this.plan, node, runs * length);
      // The share of its input that a limit runs is told by their costs.
      for (let part: PlanNode | undefined = node; part?.cost && part.role !== 'limit'; part = part.link ? undefined : part.parent)
        part.cost *= length / GUESSED_SERIES;
    }
  }

  /** Finds the values that the planner did not know, and asks it again with them. */
  async replaceGuesses(): Promise<void> {
    for (const node of this.plan.nodes) await this.countSeries(node);
    for (const append of this.plan.nodes.filter(({ partitions }) => partitions)) await this.prunePartitions(append);
    for (const scan of this.plan.nodes.filter(({ role }) => role === 'scan')) await this.sampleRanges(scan);
  }

  private async countSeries(node: PlanNode): Promise<void> {
    const { call, runs = 1 } = guessedSeries(node) ?? {};
    const series = call && standalone(this.plan, [call]);
    if (!series) return;
    const length = `(SELECT count(*) FROM (SELECT ${series.expressions[0]} LIMIT ${LONGEST_SERIES}) series)`;
    const lengths = valuesOf({ ...series, expressions: [length] }, SERIES_COUNTED);
    const [[mean] = []] = (await this.ask(`SELECT avg(v0) FROM (${lengths}) lengths`)) ?? [];
    if (mean) correctRows(this.plan, node, runs * Number(mean));
  }

  /** The server skips partitions by a subquery's value only once it runs, so its plan lists them all. */
  private async prunePartitions(append: PlanNode): Promise<void> {
    const scans = inputsOf(append);
    const [first] = scans;
    if (first?.role !== 'scan') return;
    const tests = [first.condition, first.filter].filter(Boolean).join(' AND ');
    const [condition, another] = (tests.match(/InitPlan|\$\d/) && (await this.withValues(tests, first))) || [];
    if (!condition || another) return;
    const partition = writtenOut(this.database.server.dialect, sql`${qualified(first.relation!, 'postgres')}`);
    const [[table] = []] = (await this.ask(`SELECT pg_catalog.pg_partition_root(${partition})::text`)) ?? [];
    const lines =
      table && (await this.ask(`EXPLAIN SELECT FROM ${table} ${quote(aliasOf(first)!, 'postgres')} WHERE ${condition}`));
    if (!lines) return;
    const kept = new Set((await readPlan(lines.join('\n'))).nodes.map(({ relation }) => relation?.name));
    for (const scan of scans.filter(({ role, relation }) => role === 'scan' && !kept.has(relation!.name))) {
      scan.estimatedRowsRead = 0;
      correctRows(this.plan, scan, 0);
    }
  }

  private async sampleRanges(scan: PlanNode): Promise<void> {
    if (scan.estimatedRowsRead === 0 || !unknownsIn(scan.condition, scan).some(({ kind }) => kind === 'range')) return;
    const conditions = await this.withValues(scan.condition!, scan);
    const rows = conditions.length > 0 ? await this.rowsMatching(scan, conditions) : undefined;
    if (rows === undefined) return;
    scan.estimatedRowsRead = rows;
    correctRows(
      this.plan,
      scan,
      scan.filter || scan.operator.startsWith('Parallel') ? Math.min(rows, scan.estimatedRows!) : rows,
    );
  }

  /** A scan's condition with literals for what the planner did not know, once for each of a few values that it will have. */
  private async withValues(condition: string, scan: PlanNode): Promise<string[]> {
    const unknowns = unknownsIn(condition, scan);
    const written = [...new Set(unknowns.map(({ value }) => value))].sort((one, other) => other.length - one.length);
    const ends = written.length > 0 && standalone(this.plan, written);
    // A table's first rows show how wide its windows are, but not where its values lie.
    if (!ends || (ends.table && !isWindow(unknowns))) return [];
    const literals = written.map((_, at) => `pg_catalog.quote_nullable(v${at}) || '::' || pg_catalog.pg_typeof(v${at})::text`);
    const samples = await this.ask(`
      SELECT ${literals.join()} FROM (
        SELECT *, row_number() OVER () AS place, count(*) OVER () / ${RANGES_PLANNED} + 1 AS gap
        FROM (${valuesOf(ends, RANGES_LISTED)}) listed) numbered
      WHERE place % gap = gap / 2`);
    const anyEnd = new RegExp(`(?<=[ (])(?:${written.map((text) => text.replace(/\W/g, '\\$&')).join('|')})(?=[ )])`, 'g');
    return (samples ?? []).map((values) => condition.replace(anyEnd, (end) => String(values[written.indexOf(end)])));
  }

  /** The planner's mean figure for these conditions on a scan's table. */
  private async rowsMatching(scan: PlanNode, conditions: readonly string[]): Promise<number | undefined> {
    const selects = conditions.map((condition) => `SELECT FROM ONLY ${tableIn(scan)} WHERE ${condition}`);
    const [[top] = []] = (await this.ask(`EXPLAIN ${selects.join(' UNION ALL ')}`)) ?? [];
    const rows = / rows=(\d+)/.exec(String(top))?.[1];
    return rows === undefined ? undefined : Number(rows) / conditions.length;
  }

  /** Each partition of a table raises the same questions. */
  private async ask(question: string) {
    if (!this.answers.has(question)) this.answers.set(question, await this.run(question));
    return this.answers.get(question);
  }

  private async run(question: string) {
    const { database, scope } = this;
    const timeoutMs = Math.min(Math.floor(this.deadline - performance.now()), database.connection.settings.limits.maxTimeoutMs);
    if (timeoutMs <= 0) return undefined;
    try {
      const steps = () => [{ statement: database.check({ ...scope, sql: question, parameters: undefined }), limits: WHOLE }];
      return (await database.runInScope(scope, timeoutMs, steps))[0]!.rows;
    } catch (error) {
      if (hasReason(error, CANCELLED)) throw error;
      return undefined;
    }
  }
}

/** A node's only series, if its length is the planner's fixed guess, and how often it runs. */
function guessedSeries(node: PlanNode) {
  const calls = node.operator === 'ProjectSet' ? outputsOf(node) : [node.details.get('Function Call') ?? ''];
  const [call, another] = calls.filter((text) => text.startsWith('generate_series('));
  const runs = inputsOf(node)[0]?.estimatedRows ?? 1;
  return call && !another && node.estimatedRows === runs * GUESSED_SERIES ? { call, runs } : undefined;
}

/** A query for the first values of the expressions, as `v0`, `v1` and so on. */
function valuesOf({ expressions, table }: Standalone, most: number): string {
  const values = `LATERAL (SELECT ${expressions.map((text, at) => `${text} AS v${at}`).join()}) sluice_values`;
  return `SELECT sluice_values.* FROM ${table ? `${tableIn(table)}, ${values} ${whereOf(table)}` : values} LIMIT ${most}`;
}
