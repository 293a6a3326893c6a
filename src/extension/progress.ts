import * as vscode from 'vscode';
import { CANCELLED } from '../errors/reasons/calls';
import { SluiceError } from '../errors/sluice-error';
import { plainText } from './plain-text';

export function signalOf(token: vscode.CancellationToken): AbortSignal {
  const controller = new AbortController();
  if (token.isCancellationRequested) controller.abort();
  token.onCancellationRequested(() => controller.abort());
  return controller.signal;
}

/** By name, since the backend's errors are copies. */
export const wasCancelled = (error: unknown) => error instanceof SluiceError && error.reason.name === CANCELLED.name;

/** A notification stays for a while once it is up, so quick work gets none. */
const QUIET_MS = 400;

/** Shows a notification with Cancel while `work` runs. */
export async function withCancel<T>(title: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const working = work(controller.signal);
  const options = { location: vscode.ProgressLocation.Notification, title: plainText(title), cancellable: true };
  const timer = setTimeout(() => {
    void vscode.window.withProgress(options, (_, token) => {
      token.onCancellationRequested(() => controller.abort());
      return working.catch(() => {});
    });
  }, QUIET_MS);
  return working.finally(() => clearTimeout(timer));
}
