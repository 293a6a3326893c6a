import { CANCELLED } from '../errors/reasons/calls';
import { SluiceError } from '../errors/sluice-error';

export const cancelled = () => new SluiceError(CANCELLED, 'The call was cancelled.');

/** Stops waiting for work that others share, and lets the work go on. */
export function unlessCancelled<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(cancelled());
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
