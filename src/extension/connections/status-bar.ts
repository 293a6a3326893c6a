import * as vscode from 'vscode';
import { plainText, tooltipOf } from '../plain-text';
import type { Sluice } from '../sluice';
import { ACCESS_WORDS, shownUrl } from './labels';

export function registerStatusBar(sluice: Sluice): void {
  const item = vscode.window.createStatusBarItem('sluice.connection', vscode.StatusBarAlignment.Left, 10);
  item.name = 'Sluice: Active Connection';
  item.command = 'sluice.selectConnection';

  function update(): void {
    const { active } = sluice;
    item.text = active
      ? `$(database) ${plainText(active.name)}${active.settings.access === 'none' ? ' $(lock)' : ''}`
      : '$(database) No connection';
    item.tooltip = tooltipOf(
      active && shownUrl(active.settings.url),
      active && ACCESS_WORDS[active.settings.access],
      'Click to choose',
    );
    if (sluice.connections().length > 0) item.show();
    else item.hide();
  }
  update();
  sluice.own(item, sluice.onDidChange(update));
}
