import { exactInteger } from '../rows';
import { ErrorReply, unfinished, wholeSizes, type Reply } from './replies';

export interface ReplyLimits {
  /** How much of one value is kept. */
  readonly valueBytes: number;
  /** Past this much on the wire, the rest is not waited for. */
  readonly wireBytes: number;
}

const LONGEST_LINE = 64 * 1024;

/** Reads the replies to one write. Clients hold each reply whole; here a huge one is cut as it arrives. */
export class ReplyReader {
  readonly replies: Reply[] = [];
  /** The reader gave up before the end, so its connection can carry nothing more. */
  abandoned = false;
  private readonly open: { items: Reply[]; length: number }[] = [];
  private value: { parts: Buffer[]; size: number; received: number } | undefined;
  private held: Buffer = Buffer.alloc(0);
  private announced = 0;

  constructor(
    private readonly count: number,
    private readonly limits: ReplyLimits,
  ) {}

  get finished(): boolean {
    return this.abandoned || this.replies.length === this.count;
  }

  feed(chunk: Buffer): void {
    const buffer = this.held.length > 0 ? Buffer.concat([this.held, chunk]) : chunk;
    let at = 0;
    while (at < buffer.length && !this.finished) {
      if (this.value) {
        at = this.readValue(buffer, at);
        continue;
      }
      const end = buffer.indexOf('\r\n', at);
      if (end < 0) break;
      this.announced += end + 2 - at;
      this.readLine(buffer.toString('utf8', at, end));
      at = end + 2;
      if (!this.value && this.announced > this.limits.wireBytes && !this.finished) this.abandon();
    }
    this.held = buffer.subarray(at);
    if (!this.finished && this.held.length > LONGEST_LINE) throw new Error('it is not the Redis protocol');
  }

  private readLine(line: string): void {
    const [kind, rest] = [line[0], line.slice(1)];
    if (kind === '+') return this.add(rest);
    if (kind === '-') return this.add(new ErrorReply(rest));
    if (kind === ':') return this.add(exactInteger(rest));
    const size = Number(rest);
    if ((kind !== '$' && kind !== '*') || !Number.isInteger(size)) throw new Error('it is not the Redis protocol');
    if (size < 0) return this.add(null);
    if (kind === '*') return size === 0 ? this.add([]) : void this.open.push({ items: [], length: size });
    this.value = { parts: [], size, received: 0 };
    this.announced += size;
  }

  private readValue(buffer: Buffer, at: number): number {
    const value = this.value!;
    const kept = Math.min(value.size, this.limits.valueBytes);
    const taken = Math.min(buffer.length - at, value.size + 2 - value.received);
    if (value.received < kept) value.parts.push(buffer.subarray(at, at + Math.min(taken, kept - value.received)));
    value.received += taken;
    const givesUp = kept < value.size && value.received >= kept && this.announced > this.limits.wireBytes;
    if (givesUp || value.received === value.size + 2) {
      const bytes = Buffer.concat(value.parts);
      if (kept < value.size) wholeSizes.set(bytes, value.size);
      this.value = undefined;
      this.add(bytes);
      if (givesUp) this.abandon();
    }
    return at + taken;
  }

  private add(reply: Reply): void {
    const array = this.open.at(-1);
    if (!array) this.replies.push(reply);
    else if (array.items.push(reply) === array.length) this.add(this.open.pop()!.items);
  }

  private abandon(): void {
    this.abandoned = true;
    while (this.open.length > 0) {
      const { items } = this.open.pop()!;
      unfinished.add(items);
      (this.open.at(-1)?.items ?? this.replies).push(items);
    }
  }
}
