import type { Scope } from '../../engines/catalog';
import { CANCELLED } from '../../errors/reasons/calls';
import { TOO_COSTLY } from '../../errors/reasons/safety';
import { hasReason } from '../../errors/sluice-error';
import { count } from '../../plan/wording';
import type { CheckedStatement } from '../../sql/statement';
import type { Change, Counting } from '../../sql/writes/change';
import type { Excerpt } from '../../sql/writes/clauses';
import type { Database } from '../database';
import { countRows, estimateRows, isMissing, rowsIn } from './counts';
import { traitsOf } from './traits';

/** The rows that were counted, and the range in which the server's own number for them has to lie. */
export interface Counted {
  readonly rows: number;
  readonly least: number;
  readonly most: number;
}

/** What the person is told, and what the write is then held to. */
export interface Forecast {
  readonly effects: string[];
  readonly counted?: Counted;
  readonly canRollBack: boolean;
}

/** For each way of counting: its sentence, and the least and the most that the server reports for one row. */
const COUNTINGS: Record<Counting, [(rows: string) => string, least: number, most: number]> = {
  exact: [(rows) => `It touches ${rows} (counted).`, 1, 1],
  'at most': [(rows) => `It touches at most ${rows} (counted).`, 0, 1],
  upsert: [(rows) => `It inserts or updates at most ${rows} (counted).`, 0, 2],
  replace: [(rows) => `It inserts ${rows} (counted), and deletes every row that shares a unique key with one.`, 1, Infinity],
  overwrite: [(rows) => `It inserts ${rows} (counted), and deletes all that the table or its partitions held.`, 1, 1],
};

const rowsInWords = (rows: number) => `${count(rows)} ${rows === 1 ? 'row' : 'rows'}`;

/** Reads only, and holds no lock once it has returned. */
export async function forecast(database: Database, scope: Scope, statement: CheckedStatement, change: Change): Promise<Forecast> {
  const { canRollBack, spreads, diverts } = await traitsOf(database, scope, statement, change);
  const { rows, sentence } = await rowsOf(database, scope, change);
  const [, least, most] = COUNTINGS[change.counting];
  const counted = rows === undefined ? undefined : { rows, least: diverts ? 0 : rows * least, most: rows && rows * most };
  const enforced = canRollBack && counted && change.changesRows && most < Infinity;
  const effects = [
    sentence,
    (await takesAll(database, scope, change, rows)) && 'Its WHERE leaves no row of the table out.',
    spreads && 'Triggers or cascading keys can change further rows, which are not counted.',
    /\bcascade\b/i.test(statement.text) && change.sweeping && 'CASCADE also takes whatever depends on it.',
    !canRollBack && `${database.server.product} cannot roll this back: it takes effect as it runs.`,
    enforced && `It is rolled back if it touches ${counted.least === counted.most ? 'any other number of' : 'more'} rows.`,
  ];
  return { effects: effects.filter((effect) => typeof effect === 'string'), counted, canRollBack };
}

async function rowsOf(database: Database, scope: Scope, change: Change): Promise<{ rows?: number; sentence: string }> {
  if (change.rows === undefined) {
    const what = change.sweeping ? 'What it drops or replaces goes with any data in it' : 'It changes a definition or its upkeep';
    return { sentence: `${what}; no rows are counted.` };
  }
  const [inWords] = COUNTINGS[change.counting];
  try {
    const rows = await countRows(database, scope, change);
    return { rows, sentence: inWords(rowsInWords(rows)) };
  } catch (error) {
    // Nobody need be asked about a write whose table or column does not exist.
    if (hasReason(error, CANCELLED) || isMissing(error)) throw error;
    const costly = hasReason(error, TOO_COSTLY) ? ` ${error.message.replace(' It did not run.', '')}` : '';
    const guess = await estimateRows(database, scope, change.rows as Excerpt[]);
    return {
      sentence:
        (guess === undefined
          ? 'Its rows could be neither counted nor estimated.'
          : `It touches about ${rowsInWords(guess)} (an estimate).`) + costly,
    };
  }
}

/** A subquery that names the outer table's column by mistake is true of every row. One row more than the count shows it. */
async function takesAll(database: Database, scope: Scope, { chosenFrom }: Change, rows = 0): Promise<boolean> {
  if (!chosenFrom || rows < 2) return false;
  const enough = { ...chosenFrom, sql: `${chosenFrom.sql} LIMIT ${rows + 1}` };
  return (await rowsIn(database, scope, enough).catch(() => undefined)) === rows;
}
