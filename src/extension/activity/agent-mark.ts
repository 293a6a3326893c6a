import * as vscode from 'vscode';
import { countOf } from '../amounts';
import { tooltipOf } from '../plain-text';
import type { Sluice } from '../sluice';
import { isOutside, statusOf, type CallLog, type LoggedCall } from './call-log';

const RECENT_MS = 5 * 60_000;
const TICK_MS = 1000;

/** The status bar's mark for outside agents, and the pause that stops every agent. */
export function registerAgentMark(sluice: Sluice, log: CallLog): void {
  const { pause } = sluice;
  const item = vscode.window.createStatusBarItem('sluice.agents', vscode.StatusBarAlignment.Left, 9);
  item.name = 'Sluice: Outside Agents';
  let shown = '';
  let fileMissing = false;

  function update(): void {
    // An agent can delete the file, so it is put back. Waiting a tick lets a resume in another window reach this one first.
    if (fileMissing && sluice.pausedByPerson && !pause.on) pause.set(true);
    fileMissing = sluice.pausedByPerson && !pause.on;
    const paused = sluice.pausedByPerson || pause.on;
    const recent = log
      .newestFirst()
      .filter((call) => isOutside(call) && Date.now() - Date.parse((call.end ?? call.start).time) < RECENT_MS);
    const tooltip = paused ? 'Every call from an agent is refused.\nClick to resume.' : summaryOf(recent);
    if (tooltip === shown) return;
    item.tooltip = shown = tooltip;
    item.text = paused ? '$(debug-pause) Agents paused' : `$(pulse) ${countOf(recent.length, 'agent call')}`;
    item.command = paused ? 'sluice.resumeAgents' : 'sluice.pauseAgents';
    item.backgroundColor = paused ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    if (paused || recent.length > 0) item.show();
    else item.hide();
    void vscode.commands.executeCommand('setContext', 'sluice.paused', paused);
  }

  const timer = setInterval(update, TICK_MS);
  sluice.own(item, log.onDidChange(update), { dispose: () => clearInterval(timer) });
  sluice.command('sluice.pauseAgents', () => sluice.pauseAgents(true).then(update));
  sluice.command('sluice.resumeAgents', () => sluice.pauseAgents(false).then(update));
}

function summaryOf(calls: readonly LoggedCall[]): string {
  const sources = Map.groupBy(
    calls,
    ({ start }) => `${start.identity} through ${start.surface} on ${start.connection ?? 'no connection'}`,
  );
  const lines = [...sources].map(([source, own]) => {
    const refused = own.filter((call) => statusOf(call) === 'refused').length;
    const rows = own.reduce((sum, { end }) => sum + (end?.row_count ?? 0), 0);
    return `${source}: ${countOf(own.length, 'call')}, ${countOf(rows, 'row')}, ${refused} refused`;
  });
  return tooltipOf('Outside agents in the last five minutes', ...lines, 'Click to pause all agent access.');
}
