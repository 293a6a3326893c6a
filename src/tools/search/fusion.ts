import type { Cell, RowSet } from '../../engines/rows';
import { bound } from '../../runtime/limits';
import { identifier, sql } from '../../sql/template';
import type { Context } from '../child';
import { warn } from '../evidence/sources';
import { rankByText, textColumnsOf } from './by-text';
import { rankByVector } from './by-vector';
import type { HybridArguments } from './hybrid-search';
import { unseen } from './ranking';
import { answerOf, selectionOf, UNSCORED } from './searches';
import { badArgument, named, Target } from './target';

interface Fused {
  cells: Cell[];
  score: number;
  ranks: (number | null)[];
}

export async function searchBoth(args: HybridArguments, context: Context) {
  const { database } = context;
  const target = await Target.of(context, args);
  const { items, where, limit } = selectionOf(target, args);
  const { rrf_k = 60, candidates = Math.max(50, 5 * limit) } = args;
  if (candidates < limit) throw badArgument('candidates must be at least limit.');
  const key = (await target.vectors.rowKey(target)) ?? named(target.table.columns);
  // A key may be masked, so both rankings are read as they are, and masked once they are fused.
  const keyed = key.map((part, place) => sql`${part} AS ${identifier(target.alias(`key_${place}`))}`);
  const selection = { items: [...items, ...keyed], where, limit: candidates, run: unseen(target, candidates) };
  // A wrong name should fail before an embedding is paid for.
  textColumnsOf(target, args.text_column);
  const byVector = await rankByVector(target, args, selection);
  const byText = await rankByText(target, args, { ...selection, where: [...where, ...byVector.others] });
  if (!byText.scored) warn(context, UNSCORED);

  const fused = fuse([byVector.result.rows, byText.result.rows], items.length, key.length, rrf_k).slice(0, limit);
  const columns = byVector.result.columns.slice(0, items.length);
  const mask = await database.masking.table(target.table);
  const rows = fused.map(({ cells, score, ranks }) => [
    ...cells.map((cell, at) => mask.value(columns[at]!.name, cell)),
    score,
    ...ranks,
  ]);
  const own = Object.entries({ score: 'double precision', vector_rank: 'integer', text_rank: 'integer' });
  const result: RowSet = {
    columns: [...columns, ...own.map(([name, type]) => ({ name: target.alias(name), type }))],
    rows,
    cutCells: [],
    bytes: Buffer.byteLength(JSON.stringify(rows)),
  };
  bound(result, database.connection.settings.limits, database.caller.output);
  const facts = { ...byVector.facts, ...byText.facts, rrf_k, candidates };
  return answerOf({ result, sql: `${byVector.sql};\n${byText.sql}`, facts }, context);
}

/** Reciprocal rank fusion. Each row is `width` cells to show and then `keyWidth` cells that tell it from the others. */
function fuse(rankings: readonly Cell[][][], width: number, keyWidth: number, k: number): Fused[] {
  const found = new Map<string, Fused>();
  rankings.forEach((rows, ranking) => {
    // Where all of a row is its key, equal rows can repeat, and the nth of them in one ranking is the nth in the other.
    const repeats = new Map<string, number>();
    rows.forEach((row, place) => {
      const key = JSON.stringify(row.slice(width, width + keyWidth));
      const id = `${repeats.set(key, (repeats.get(key) ?? 0) + 1).get(key)}${key}`;
      const entry = found.get(id) ?? { cells: row.slice(0, width), score: 0, ranks: rankings.map(() => null) };
      entry.score += 1 / (k + place + 1);
      entry.ranks[ranking] = place + 1;
      found.set(id, entry);
    });
  });
  return [...found.values()].sort((a, b) => b.score - a.score);
}
