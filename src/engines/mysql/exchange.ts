import type { Column, RowLimits } from '../rows';
import type { CellReader } from '../wire/cell-readers';
import type { Channel, Exchange } from '../wire/channel';
import { BatchExchange } from '../wire/exchange';
import { keepingHead, type FrameFormat, type PartSink } from '../wire/frame-reader';
import { readColumn, ROWS } from './columns';

export const FRAMES: FrameFormat = {
  headerBytes: 4,
  payloadBytes: (buffer, at) => buffer.readUIntLE(at, 3),
  continuedAt: 0xffffff,
};
export const QUIT = Buffer.from([1, 0, 0, 0, 1]);

const COM_QUERY = 3;
const [OK, EOF, ERROR] = [0x00, 0xfe, 0xff];

export interface ServerError {
  errno: number;
  message: string;
}

export interface Command {
  readonly text: string;
  /** Present when the rows are wanted. */
  readonly limits?: RowLimits;
  readonly optional?: boolean;
  /** For a server that means other types by the protocol's codes. */
  readonly readColumn?: typeof readColumn;
}

/** Sends each command as a query of its own, all in one write. The server answers them in turn, past any error. */
export async function sendCommands(channel: Channel, commands: readonly Command[]): Promise<MysqlExchange> {
  const packets = commands.map(({ text }) => {
    const packet = Buffer.from(`\0\0\0\0\0${text}`);
    packet.writeUIntLE(packet.length - FRAMES.headerBytes, 0, 3);
    packet[FRAMES.headerBytes] = COM_QUERY;
    return packet;
  });
  const exchange = new MysqlExchange(commands);
  await channel.send(packets.length === 1 ? packets[0]! : Buffer.concat(packets), exchange);
  return exchange;
}

export class MysqlExchange extends BatchExchange<ServerError> implements Exchange {
  private expecting: 'header' | 'columns' | 'rows' = 'header';
  private columns: Column[] = [];
  private readers: CellReader[] = [];

  constructor(private readonly commands: readonly Command[]) {
    super(
      ROWS,
      commands.map((command) => command.limits),
    );
  }

  frame(buffer: Buffer, start: number, end: number): void {
    const first = buffer[start];
    const collector = this.collectors[this.index];
    const endsPart = first === EOF && end - start < 9;
    if (first === ERROR) {
      const message = buffer.toString('utf8', start + (buffer[start + 3] === 0x23 ? 9 : 3), end);
      if (!this.commands[this.index]?.optional)
        this.failure ??= { index: this.index, errno: buffer.readUInt16LE(start + 1), message };
      this.next();
    } else if (this.expecting === 'rows') {
      if (!endsPart) return collector?.row(buffer, start);
      if (collector) collector.result.serverWarnings = buffer.readUInt16LE(start + 1);
      this.next();
    } else if (this.expecting === 'header') {
      if (first === OK && collector) Object.assign(collector.result, readOk(buffer, start));
      if (first === OK) this.next();
      else this.expecting = 'columns';
    } else if (endsPart) {
      collector?.describe(this.columns, this.readers);
      this.expecting = 'rows';
    } else {
      const [column, reader] = (this.commands[this.index]?.readColumn ?? readColumn)(buffer, start, end);
      this.columns.push(column);
      this.readers.push(reader);
    }
  }

  largeFrame(): PartSink {
    return this.collectors[this.index]?.largeRow() ?? keepingHead(() => {});
  }

  private next(): void {
    this.finished = ++this.index >= this.collectors.length;
    this.expecting = 'header';
    this.columns = [];
    this.readers = [];
  }
}

/** After the number of rows come the last insert id, the status and the number of warnings. */
function readOk(buffer: Buffer, start: number) {
  const id = start + 1 + ROWS.prefixBytes(buffer[start + 1]!);
  const status = id + ROWS.prefixBytes(buffer[id]!);
  return { affectedRows: ROWS.cellBytes(buffer, start + 1), serverWarnings: buffer.readUInt16LE(status + 2) };
}
