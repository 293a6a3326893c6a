import * as vscode from 'vscode';
import { connectionSchema, type ConnectionSettings } from '../../runtime/connections/settings';
import type { Loosening } from '../../runtime/connections/store';
import { plainText } from '../plain-text';
import type { Sluice } from '../sluice';
import { shownUrl } from './labels';

/** Another window's own save reaches us as a file change first, and as a confirmation a moment later. */
const SETTLE_MS = 1200;

/** Asks the person about each change to the file that gives more than is in force. */
export function registerLooseningReview(sluice: Sluice): void {
  let announced = '';
  let timer: NodeJS.Timeout | undefined;

  async function announce(): Promise<void> {
    const waiting = sluice.store.loosenings();
    const state = waiting.length > 0 ? JSON.stringify(waiting) : '';
    if (state === announced) return;
    announced = state;
    if (waiting.length === 0) return;
    const names = waiting.map(({ name }) => name).join(', ');
    const message = `connections.json was changed outside Sluice. The change to ${names} waits for you.`;
    if (await vscode.window.showWarningMessage(plainText(message), 'Review'))
      await vscode.commands.executeCommand('sluice.reviewChanges');
  }

  sluice.own(
    sluice.onDidChange(() => {
      clearTimeout(timer);
      // While the file cannot be read, the Databases view says so.
      timer = setTimeout(() => announce().catch(() => {}), SETTLE_MS);
    }),
    { dispose: () => clearTimeout(timer) },
  );
  sluice.command('sluice.reviewChanges', async () => {
    for (const loosening of sluice.store.loosenings()) {
      const question = loosening.inForce
        ? `Apply this change to "${loosening.name}"?`
        : `Add the connection "${loosening.name}"?`;
      const detail = `${differences(loosening).join('\n')}\n\nAn agent can edit this file too. Apply only what you expect.`;
      if (await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Apply')) sluice.store.confirm(loosening);
    }
    sluice.changed();
  });
}

const withoutKey = (name: string, value: unknown) => (name === 'apiKey' && !String(value).startsWith('${env:') ? '***' : value);

function differences({ inForce, wanted }: Loosening): string[] {
  const keys = Object.keys({ ...inForce, ...wanted }) as (keyof ConnectionSettings)[];
  const shown = (settings: ConnectionSettings, key: keyof ConnectionSettings) =>
    JSON.stringify(key === 'url' ? shownUrl(settings.url) : settings[key], withoutKey) ?? 'not set';
  const before = inForce ?? connectionSchema.parse({ url: '-' });
  return keys
    .filter((key) => JSON.stringify(before[key]) !== JSON.stringify(wanted[key]))
    .map((key) => `${key}: ${inForce ? `${shown(inForce, key)} → ` : ''}${shown(wanted, key)}`);
}
