import { ANN_INDEX_REQUIRED } from '../../errors/reasons/search';
import { SluiceError } from '../../errors/sluice-error';
import { timeoutFor } from '../../runtime/limits';
import { identifier, sql } from '../../sql/template';
import type { Context } from '../child';
import { ratio, sum } from '../evidence/records';
import { warn } from '../evidence/sources';
import { hasVector, indexFor } from './by-vector';
import type { Nearness, VectorQuery } from './engine';
import type { RecallArguments } from './measure-recall';
import { isZero, vectorIn } from './query-vector';
import { unseen } from './ranking';
import { badArgument, Target } from './target';

type Setting = Pick<VectorQuery, 'ef_search' | 'probes'>;

/** Distances are single precision, and the index may add up their terms in another order. */
const TOLERANCE = 1e-6;

export async function measure(args: RecallArguments, context: Context) {
  const { k = 10, samples = 20, target_recall = 0.95 } = args;
  const deadline = performance.now() + timeoutFor(context.database.connection.settings.limits, args.timeout_ms);
  const target = await Target.of(context, args);
  const { vectors, table } = target;
  const column = target.vectorColumn(args.vector_column);
  const { metric, index } = indexFor(target, column, args.metric);
  const { ef_search = [], probes = [] } = args.ef_search || args.probes ? args : vectors.ladder(index);
  const trials = [
    ...ef_search.map((value): Setting => ({ ef_search: value })),
    ...probes.map((value): Setting => ({ probes: value })),
  ]
    .sort((a, b) => (a.ef_search ?? a.probes!) - (b.ef_search ?? b.probes!))
    .map((setting) => ({ setting, hits: 0, times: [] as number[] }));
  const nearnessOf = await vectors.prepare(target, column);
  const where = hasVector(column);
  const drawn = await unseen(
    target,
    samples,
  )(target.request({ items: [identifier(column.name)], where, order: [vectors.random], limit: samples }));

  // Each sample is a row of the table and finds itself, so one more is fetched and that one is not counted.
  const own = metric === 'inner_product' ? 0 : 1;
  const [limit, sign] = [k + own, own ? 1 : -1];
  const statement = (nearness: Nearness, exactly: boolean) => {
    const order = exactly ? undefined : nearness.order;
    const by = sql`${exactly ? nearness.exact.value : nearness.value}${own ? sql`` : sql` DESC`}`;
    return target.request({ ...(!exactly && nearness), items: [nearness.exact.value], where, order: [order ?? by], limit });
  };
  async function timed(nearness: Nearness, exactly: boolean, times: number[]): Promise<number[]> {
    const started = performance.now();
    const { rows } = await unseen(target, limit)({ ...statement(nearness, exactly), timeout_ms: args.timeout_ms });
    times.push(performance.now() - started);
    return rows.map(([value]) => sign * Number(value)).filter(Number.isFinite);
  }

  const exactTimes: number[] = [];
  let wanted = 0;
  for (const [text] of drawn.rows) {
    const vector = vectorIn(String(text), column);
    if (metric === 'cosine' && isZero(vector)) continue;
    const under = (setting: Setting) => nearnessOf({ column, vector, metric, index, limit, forceIndex: true, ...setting });
    if (exactTimes.length === 0 && !(await vectors.usesIndex(target, statement(under({}), false), index))) {
      throw new SluiceError(ANN_INDEX_REQUIRED, `No index serves ${column.name} by ${metric}, so every search of it is exact.`);
    }
    const truth = await timed(under({}), true, exactTimes);
    // Counting by distance needs no key, and does not punish the index for its choice among ties.
    const within = (values: number[], edge = 0) =>
      values.filter((value) => value <= edge + TOLERANCE * (1 + Math.abs(edge))).length;
    wanted += truth.length - own;
    for (const trial of trials) {
      const found = await timed(under(trial.setting), false, trial.times);
      trial.hits += Math.min(truth.length - own, within(found, truth.at(-1)) - Math.min(own, within(found, truth[0])));
    }
    if (performance.now() < deadline || exactTimes.length === drawn.rows.length) continue;
    warn(context, `The time limit left room for only ${exactTimes.length} samples. Raise timeout_ms for more.`);
    break;
  }
  if (wanted <= 0) throw badArgument(`${table.sqlName} has too few vectors to measure.`);

  const settings = trials.map(({ setting, hits, times }) => ({ ...setting, recall: ratio(hits, wanted)!, mean_ms: mean(times) }));
  const exact_ms = mean(exactTimes);
  const enough = settings.find(({ recall }) => recall >= target_recall);
  const { recall, mean_ms, ...recommended } =
    enough ?? settings.reduce((best, each) => (each.recall > best.recall ? each : best));
  const name = Object.entries(recommended)[0]!.join(' = ');
  const recommendation = enough
    ? `Use ${name}, the lowest that reaches a recall of ${target_recall}: ${mean_ms} ms, against ${exact_ms} ms exact.`
    : `No setting reaches a recall of ${target_recall}; ${name} gives ${recall}. Try higher ones, or rebuild the index.`;
  return { index: index?.name, metric, k, samples: exactTimes.length, exact_ms, settings, recommended, recommendation };
}

const mean = (times: readonly number[]) => Math.round((sum(times) / times.length) * 100) / 100;
