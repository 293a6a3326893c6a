import type { TableDetail } from '../../engines/catalog';
import { TOO_COSTLY } from '../../errors/reasons/safety';
import { SluiceError } from '../../errors/sluice-error';
import { count } from '../../plan/wording';
import type { Estimate } from './estimate';

/** Without an estimate, the server itself has found the statement too large. */
export function tooCostly(limit: number, estimate?: Estimate, table?: TableDetail): SluiceError {
  const name = table?.sqlName ?? estimate?.heaviest?.relation?.name;
  const partitionKey = table?.properties.partition_key;
  const indexed = [...new Set(table?.indexes.flatMap(({ columns }) => columns[0] ?? []))];
  const ways = [
    partitionKey && `its partition key ${partitionKey}`,
    indexed.length > 0 && `an indexed column (${indexed.join(', ')})`,
  ].filter(Boolean);
  const advice = [
    estimate?.crosses && 'A join tries every pair of rows: join on equal columns.',
    ways.length > 0 && `Filter ${name} on ${ways.join(' or ')}.`,
    'A LIMIT helps only where no sort, aggregate or rare filter has to see every row first.',
  ];
  const amount = estimate ? `about ${count(estimate.rows)} rows${name ? `, most from ${name}` : ''}` : 'too many rows';
  return new SluiceError(
    TOO_COSTLY,
    `The statement is estimated to read ${amount}; maxScanRows is ${count(limit)}. It did not run.`,
    {
      hint: advice.filter(Boolean).join(' '),
      estimated_rows: estimate?.rows,
      max_scan_rows: limit,
      table: name,
      partition_key: partitionKey,
      index_columns: table && indexed,
    },
  );
}
