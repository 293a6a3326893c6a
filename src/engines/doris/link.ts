import type { CheckedStatement } from '../../sql/statement';
import { readColumn } from '../mysql/columns';
import { sendCommands } from '../mysql/exchange';
import { toRecords, type Cell, type RowLimits, type RowSet } from '../rows';
import type { Channel } from '../wire/channel';
import { WHOLE } from '../wire/exchange';
import { dorisError } from './errors';
import { toFields, type Fields } from './records';

/** One statement, and its answer before anything else is sent. Without `limits`, the rows are read and dropped. */
export async function ask(
  channel: Channel,
  text: string,
  limits: RowLimits | undefined,
  statement?: CheckedStatement,
): Promise<RowSet> {
  const { failure, spoiled, results } = await sendCommands(channel, [{ text, limits, readColumn: readDorisColumn }]);
  if (failure && spoiled) throw dorisError(failure, statement);
  return results[0] ?? noRows();
}

export const noRows = (): RowSet => ({ columns: [], rows: [], cutCells: [], bytes: 0 });

/** For fixed text of ours. */
export async function askFields(channel: Channel, text: string): Promise<Fields[]> {
  return toRecords<Record<string, Cell>>(await ask(channel, text, WHOLE)).map(toFields);
}

/** BOOLEAN travels as a TINYINT of length 1. CHAR, VARCHAR, LARGEINT, ARRAY, MAP, STRUCT and IP addresses share one code. */
const readDorisColumn: typeof readColumn = (buffer, start, end) => {
  const [{ name, type }, reader] = readColumn(buffer, start, end);
  const boolean = type === 'tinyint' && buffer.readUInt32LE(end - 10) === 1;
  return [{ name, type: boolean ? 'boolean' : type === 'char' ? 'string' : type }, reader];
};
