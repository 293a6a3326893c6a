export interface FrameFormat {
  readonly headerBytes: number;
  payloadBytes(buffer: Buffer, headerStart: number): number;
  /** A payload of exactly this size goes on in the next frame. */
  readonly continuedAt?: number;
}

export interface PartSink {
  write(part: Buffer): void;
  end(): void;
}

export interface FrameHandler {
  /** A whole payload. Its header lies just before `start`. */
  frame(buffer: Buffer, start: number, end: number): void;
  /** A payload too large to hold, given with its header and first byte. The sink gets it as it arrives. */
  largeFrame(head: Buffer): PartSink;
}

const LARGEST_HELD = 256 * 1024;
const BRIDGE_BYTES = 1024;

/** Cuts a byte stream into frames, and never holds more than 256 KiB of one. */
export class FrameReader {
  private held: Buffer | undefined;
  private large: { sink: PartSink; remaining: number; continues: boolean } | undefined;

  constructor(
    private readonly format: FrameFormat,
    private readonly handler: FrameHandler,
  ) {}

  feed(chunk: Buffer): void {
    if (!this.held) return this.read(chunk);
    // The start of the chunk mostly completes the held frame, and then the rest need not be copied.
    const bridge = chunk.subarray(0, BRIDGE_BYTES);
    this.read(Buffer.concat([this.held, bridge]));
    const left = this.held?.length ?? 0;
    this.read(
      left <= bridge.length ? chunk.subarray(bridge.length - left) : Buffer.concat([this.held, chunk.subarray(bridge.length)]),
    );
  }

  private read(buffer: Buffer): void {
    const { headerBytes, continuedAt } = this.format;
    let at = 0;
    for (;;) {
      if (this.large && (this.large.remaining > 0 || !this.large.continues)) {
        const { sink } = this.large;
        const taken = Math.min(this.large.remaining, buffer.length - at);
        sink.write(buffer.subarray(at, (at += taken)));
        if ((this.large.remaining -= taken) > 0) break;
        if (!this.large.continues) {
          this.large = undefined;
          sink.end();
        }
      }
      const start = at + headerBytes;
      if (start > buffer.length) break;
      const length = this.format.payloadBytes(buffer, at);
      if (this.large || length > LARGEST_HELD) {
        if (!this.large && start === buffer.length) break;
        const sink = this.large?.sink ?? this.handler.largeFrame(buffer.subarray(at, start + 1));
        this.large = { sink, remaining: length, continues: length === continuedAt };
        at = start;
      } else if (start + length <= buffer.length) {
        this.handler.frame(buffer, start, (at = start + length));
      } else break;
    }
    this.held = at < buffer.length ? buffer.subarray(at) : undefined;
  }
}

/** Keeps the first 64 KiB of a payload, which is enough of any message but a row. */
export function keepingHead(done: (head: Buffer) => void): PartSink {
  const parts: Buffer[] = [];
  let size = 0;
  return {
    write: (part) => void (size < 65_536 && (size += parts[parts.push(part) - 1]!.length)),
    end: () => done(Buffer.concat(parts)),
  };
}
