import { join } from 'node:path';
import * as vscode from 'vscode';
import { AUDIT_FILE } from '../../runtime/audit';
import type { Sluice } from '../sluice';
import type { StatementTarget } from '../statements/statement-target';
import { messageNode, NodeTree } from '../trees/node-tree';
import { rowCommand } from '../trees/row-command';
import { registerAgentMark } from './agent-mark';
import { CallLog, statusOf } from './call-log';
import { callNode, matches, type CallNode } from './call-node';

export function registerActivity(sluice: Sluice): void {
  const log = new CallLog(join(sluice.home, AUDIT_FILE), sluice.backend);
  let filter = '';
  const tree = new NodeTree(
    'sluice.activity',
    () => {
      const calls = log.newestFirst().filter((call) => !filter || matches(call, filter));
      if (calls.length === 0 && filter) return [messageNode('No call matches the filter')];
      return calls.map((call) => callNode(call, statusOf(call) === 'running' && call.start.pid === process.pid));
    },
    { showCollapseAll: false },
  );
  sluice.own(
    log,
    tree,
    log.onDidChange(() => tree.refresh()),
  );
  registerAgentMark(sluice, log);

  sluice.command('sluice.filterActivity', async () => {
    const prompt = 'Words to look for in a status, source, child or statement. Leave it empty to see every call.';
    filter = ((await vscode.window.showInputBox({ prompt, value: filter })) ?? filter).trim();
    tree.view.description = filter && `filter: ${filter}`;
    tree.refresh();
  });
  rowCommand(sluice, 'sluice.activity.cancel', ({ call }: CallNode) => sluice.backend.ask('cancelCall', call.start.request_id));
  const actions = { openStatement: 'sluice.openStatement', showPlan: 'sluice.showPlan', openInGrid: 'sluice.openInGrid' };
  for (const [action, command] of Object.entries(actions)) {
    rowCommand(sluice, `sluice.activity.${action}`, ({ call: { start } }: CallNode) => {
      const target: StatementTarget = { connection: start.connection, sql: start.statement ?? '', ...start.scope };
      return vscode.commands.executeCommand(command, target);
    });
  }
}
