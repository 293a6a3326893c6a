import type { MessagePort, Transferable } from 'node:worker_threads';
import { messageOf, SluiceError, type ErrorDetails, type Reason } from '../../errors/sluice-error';

/** What one thread offers the other. Arguments and results are plain data. */
export type Methods = Record<string, (input: never, signal: AbortSignal) => unknown>;

/** An error as it travels. A copied error would lose its class and its fields. */
export interface Thrown {
  message: string;
  reason?: Reason;
  details?: ErrorDetails;
}

type Message =
  | { type: 'ask'; id: number; method: string; input: unknown }
  | { type: 'cancel'; id: number }
  | { type: 'answer'; id: number; value?: unknown; thrown?: Thrown };

export const toThrown = (error: unknown): Thrown => ({ ...(error instanceof SluiceError && error), message: messageOf(error) });

export const fromThrown = ({ message, reason, details }: Thrown) =>
  reason ? new SluiceError(reason, message, details) : new Error(message);

/** Calls in both directions between two threads, with cancellation. */
export class Link<Theirs extends Methods> {
  private readonly asked = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
  private readonly answering = new Map<number, AbortController>();
  private lastId = 0;

  constructor(
    private readonly port: Pick<MessagePort, 'postMessage'>,
    private readonly ours: Methods,
  ) {}

  async ask<Name extends keyof Theirs & string>(
    method: Name,
    input: Parameters<Theirs[Name]>[0],
    signal?: AbortSignal,
  ): Promise<Awaited<ReturnType<Theirs[Name]>>> {
    const id = ++this.lastId;
    const cancel = () => this.send({ type: 'cancel', id });
    this.send({ type: 'ask', id, method, input });
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    try {
      return await new Promise<never>((resolve, reject) => this.asked.set(id, { resolve, reject }));
    } finally {
      this.asked.delete(id);
      signal?.removeEventListener('abort', cancel);
    }
  }

  receive(message: Message): void {
    if (message.type === 'ask') void this.answer(message.id, message.method, message.input);
    else if (message.type === 'cancel') this.answering.get(message.id)?.abort();
    else if (message.thrown) this.asked.get(message.id)?.reject(fromThrown(message.thrown));
    else this.asked.get(message.id)?.resolve(message.value as never);
  }

  /** The other thread has ended. */
  fail(error: Error): void {
    for (const { reject } of this.asked.values()) reject(error);
  }

  private async answer(id: number, method: string, input: unknown): Promise<void> {
    const controller = new AbortController();
    this.answering.set(id, controller);
    try {
      const value = await this.ours[method]!(input as never, controller.signal);
      // A result's `moved` is handed over and not copied.
      const { moved } = (value ?? {}) as { moved?: Transferable };
      this.send({ type: 'answer', id, value }, moved ? [moved] : []);
    } catch (error) {
      this.send({ type: 'answer', id, thrown: toThrown(error) });
    } finally {
      this.answering.delete(id);
    }
  }

  private send(message: Message, moved: Transferable[] = []): void {
    this.port.postMessage(message, moved);
  }
}
