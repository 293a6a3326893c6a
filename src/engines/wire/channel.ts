import type { Duplex } from 'node:stream';
import { BACKEND_UNAVAILABLE } from '../../errors/reasons/calls';
import { messageOf, SluiceError } from '../../errors/sluice-error';
import { FrameReader, keepingHead, type FrameFormat, type FrameHandler } from './frame-reader';

/** Reads the answers to one write. */
export interface Exchange extends FrameHandler {
  /** The server has answered everything and waits. */
  readonly finished: boolean;
  /** All that the caller wants has arrived; the rest is surplus rows. */
  readonly satisfied: boolean;
}

/** Reading a little surplus is cheaper than a new connection. Past these, the work is stopped instead. */
const SURPLUS_BYTES = 512 * 1024;
const SURPLUS_MS = 100;

/**
 * A signed-in connection, taken over from the driver that opened it. The drivers hold each row whole and wait for each
 * answer in turn; here a huge cell is cut as it arrives, and a statement travels with its safeguards in one write.
 */
export class Channel {
  usable = true;
  private exchange: Exchange | undefined;
  private settle: ((error?: SluiceError) => void) | undefined;
  private surplus: { bytes: number; timer: NodeJS.Timeout } | undefined;

  constructor(
    private readonly stream: Duplex,
    format: FrameFormat,
  ) {
    const frames = new FrameReader(format, {
      frame: (buffer, start, end) => this.exchange?.frame(buffer, start, end),
      largeFrame: (head) => this.exchange?.largeFrame(head) ?? keepingHead(() => {}),
    });
    stream.removeAllListeners('data').on('data', (chunk: Buffer) => {
      try {
        frames.feed(chunk);
        this.afterChunk(chunk.length);
      } catch (error) {
        this.lose(`its answer cannot be read (${messageOf(error)})`);
      }
    });
    stream.on('error', (error) => this.lose(error.message));
    stream.on('end', () => this.lose('it was closed'));
    stream.on('close', () => this.lose('it was closed'));
  }

  get open(): boolean {
    return !this.stream.destroyed;
  }

  /** The server may still be working on our last write. */
  get busy(): boolean {
    return this.exchange !== undefined && !this.exchange.finished;
  }

  send(request: Buffer, exchange: Exchange): Promise<void> {
    if (!this.usable) return Promise.reject(connectionLost('it was closed'));
    return new Promise((resolve, reject) => {
      this.exchange = exchange;
      this.settle = (error) => {
        clearTimeout(this.surplus?.timer);
        this.settle = this.surplus = undefined;
        if (error) reject(error);
        else resolve();
      };
      this.stream.write(request);
    });
  }

  /** Takes the channel out of use and ends the wait for its answer, but leaves it open so that its work can be cancelled. */
  retire(reason?: SluiceError): void {
    this.usable = false;
    this.settle?.(reason);
  }

  destroy(farewell: Buffer): void {
    this.retire(connectionLost('it was closed'));
    if (!this.busy && this.stream.writable) this.stream.write(farewell);
    this.stream.destroy();
  }

  private afterChunk(bytes: number): void {
    if (this.exchange?.finished) {
      this.exchange = undefined;
      this.settle?.();
    } else if (this.exchange?.satisfied && this.settle) {
      this.surplus ??= { bytes: -bytes, timer: setTimeout(() => this.retire(), SURPLUS_MS) };
      if ((this.surplus.bytes += bytes) > SURPLUS_BYTES) this.retire();
    } else if (this.exchange?.satisfied) {
      this.stream.pause();
    }
  }

  private lose(why: string): void {
    this.retire(connectionLost(why));
    this.stream.destroy();
  }
}

export function connectionLost(why: string): SluiceError {
  return new SluiceError(BACKEND_UNAVAILABLE, `The connection to the server was lost: ${why.replace(/\.$/, '')}.`);
}
