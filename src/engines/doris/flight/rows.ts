import type { RowLimits, RowSet } from '../../rows';
import { noRows } from '../link';
import { toCell, typeName } from './arrow-cells';
import type { FlightData } from './client';

const EXACT = { useBigInt: true, useDecimalInt: true, useBigIntTimestamp: true };
/** Arrow's numbers for the kinds of message. */
const [SCHEMA, RECORD_BATCH] = [1, 3];

/** Reads batch after batch, and no further than the limits need. */
export async function readRows(messages: AsyncIterable<FlightData>, limits: RowLimits): Promise<RowSet> {
  const { tableFromIPC } = await import('@uwdata/flechette');
  const result = noRows();
  // The schema and the dictionaries, without which no batch can be read.
  let context: Buffer[] = [];
  for await (const message of messages) {
    if (message.header.length === 0) continue;
    const kind = kindOf(Buffer.from(message.header));
    if (kind === SCHEMA) context = [];
    const table = tableFromIPC([...context, framed(message)], EXACT);
    if (kind !== RECORD_BATCH) context.push(framed(message));
    const { fields } = table.schema;
    result.columns = fields.map(({ name, type }) => ({ name, type: typeName(type) }));
    for (let index = 0; index < table.numRows; index++) {
      if (result.rows.length >= limits.maxRows) return { ...result, stoppedBy: 'row_limit' };
      if (result.bytes >= limits.maxBytes) return { ...result, stoppedBy: 'byte_limit' };
      const row = fields.map(({ type }, column) => toCell(table.getChildAt(column).at(index), type));
      result.bytes += row.reduce<number>((bytes, cell) => bytes + Buffer.byteLength(String(cell)) + 1, 0);
      result.rows.push(row);
    }
  }
  return result;
}

/** Flight sends a message's header and body apart. This is the form that they have in an Arrow stream. */
function framed({ header, body }: FlightData): Buffer {
  const length = Math.ceil(header.length / 8) * 8;
  const frame = Buffer.alloc(8 + length + body.length);
  frame.writeInt32LE(-1, 0);
  frame.writeInt32LE(length, 4);
  frame.set(header, 8);
  frame.set(body, 8 + length);
  return frame;
}

/** The second field of the header's FlatBuffers table. */
function kindOf(header: Buffer): number {
  const table = header.readUInt32LE(0);
  return header[table + header.readUInt16LE(table - header.readInt32LE(table) + 6)]!;
}
