import type { Caller } from './caller';
import { paused, type Pause } from './pause';

const PAUSE_POLL_MS = 250;

/** The calls under way in this process. Besides its caller, the person can end one, and a pause ends every agent's. */
export class RunningCalls {
  private readonly calls = new Map<string, { actor: Caller['actor']; controller: AbortController }>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly pause: Pause) {}

  /** Gives the signal that the call has to heed, and the function that says it is over. */
  begin(id: string, { actor, signal }: Caller): [AbortSignal, () => void] {
    const controller = new AbortController();
    const abort = () => controller.abort();
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    this.calls.set(id, { actor, controller });
    this.timer ??= setInterval(() => this.poll(), PAUSE_POLL_MS).unref();
    return [controller.signal, () => this.calls.delete(id) && signal?.removeEventListener('abort', abort)];
  }

  cancel(id: string): void {
    this.calls.get(id)?.controller.abort();
  }

  private poll(): void {
    if (this.calls.size === 0) this.timer = void clearInterval(this.timer);
    else if (this.pause.on)
      for (const { actor, controller } of this.calls.values()) if (actor === 'agent') controller.abort(paused());
  }
}
