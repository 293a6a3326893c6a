import * as vscode from 'vscode';
import type { Envelope } from '../../tools/answer';
import type { Request } from '../../tools/schemas';
import { countOf, durationText } from '../amounts';
import { inlineCode } from '../plain-text';
import type { StatementTarget } from '../statements/statement-target';

const STEP_ACTIONS: Readonly<Record<string, [title: string, command: string]>> = {
  execute_query: ['Open in Grid', 'sluice.openInGrid'],
  explain_query: ['Show Plan', 'sluice.showPlan'],
  get_query_profile: ['Show Plan', 'sluice.showProfile'],
  diagnose_query_performance: ['Show Plan', 'sluice.showProfile'],
};

/** One line for a call: what ran, what came of it, and how long it took. */
export function showStep(
  stream: vscode.ChatResponseStream,
  connection: string,
  input: Request,
  envelope: Envelope,
  ms: number,
): void {
  const child = (envelope.mode !== 'manifest' && envelope.child_tool) || envelope.domain;
  const facts = [`$(${envelope.mode === 'error' ? 'error' : 'check'}) ${child}`, summaryOf(envelope), durationText(ms)];

  const { sql, parameters, catalog, database, schema } = input.arguments ?? {};
  const [title, command] = (envelope.mode === 'result' && typeof sql === 'string' && STEP_ACTIONS[child]) || [];
  if (command) {
    const target = encodeURIComponent(JSON.stringify([{ connection, sql, parameters, catalog, database, schema }]));
    facts.push(`[${title}](command:${command}?${target.replace(/[()]/g, (mark) => (mark === '(' ? '%28' : '%29'))})`);
  }
  const line = new vscode.MarkdownString(`\n\n${facts.filter(Boolean).join(' · ')}\n\n`, true);
  // Markdown of different trust is never joined, so the model's own words cannot gain these links.
  line.isTrusted = { enabledCommands: command ? [command] : [] };
  stream.markdown(line);
}

function summaryOf(envelope: Envelope): string | undefined {
  if (envelope.mode === 'error') return inlineCode(envelope.error.details.reason_code);
  if (envelope.mode === 'manifest') return countOf(envelope.children.length, 'tool');
  const data = envelope.data as Record<string, unknown>;
  if (data.columns && typeof data.row_count === 'number') return countOf(data.row_count, 'row');
  const nouns = { items: 'item', findings: 'finding', tables: 'table' };
  const [field, noun] = Object.entries(nouns).find(([name]) => Array.isArray(data[name])) ?? [];
  return field && countOf((data[field] as unknown[]).length, noun!);
}

export function showSqlActions(stream: vscode.ChatResponseStream, text: string, connection: string): void {
  const blocks = [...text.matchAll(/^ *(`{3,})(?:\w*sql|postgres)[^\n]*\n(.*?)\n *\1/gims)];
  blocks.forEach(([, , sql], index) => {
    const target: StatementTarget = { connection, sql: sql! };
    const which = blocks.length > 1 ? ` (${index + 1})` : '';
    stream.button({ title: `Insert at Cursor${which}`, command: 'sluice.insertStatement', arguments: [target] });
    stream.button({ title: `Open in New Editor${which}`, command: 'sluice.openStatement', arguments: [target] });
  });
}
