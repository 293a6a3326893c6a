import * as vscode from 'vscode';
import { READ_ONLY_VIOLATION } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import type { Rows } from '../../tools/rows';
import { countOf, durationText } from '../amounts';
import { showGrid } from '../grid/panel';
import { oneLine, plainText } from '../plain-text';
import { withCancel } from '../progress';
import type { Sluice } from '../sluice';
import type { StatementTarget } from './statement-target';

/** What the guard does not take as a read is offered as a write, which waits for the person's approval. */
export async function runStatement(sluice: Sluice, target: StatementTarget): Promise<void> {
  try {
    await readIntoGrid(sluice, target);
  } catch (error) {
    const isWrite = error instanceof SluiceError && error.reason.name === READ_ONLY_VIOLATION.name && !error.details.server_code;
    if (!isWrite) throw error;
    const { data } = await call<{ affected_rows: number | null }>(sluice, target, 'write');
    const affected = typeof data.affected_rows === 'number' ? ` ${countOf(data.affected_rows, 'row')} affected.` : '';
    void vscode.window.showInformationMessage(plainText(`Done on ${target.connection}.${affected}`));
  }
}

/** Without `mostRows`, as many as the connection allows. */
export async function readIntoGrid(sluice: Sluice, target: StatementTarget, mostRows = Infinity): Promise<void> {
  const { limits } = sluice.runtime.connection(target.connection, sluice.person()).settings;
  const args = { max_rows: Math.min(mostRows, limits.maxRows), timeout_ms: limits.maxTimeoutMs };
  const { data, metadata } = await call<Rows>(sluice, target, 'read', args);
  const first = `Only the first ${countOf(data.row_count, 'row')} ${data.row_count === 1 ? 'is' : 'are'} shown`;
  const notes: Record<string, string> = {
    row_limit: `${first}; the result has more.`,
    byte_limit: `${first}; the result is too large to hold.`,
    cell_limit: 'Some values are too long to hold, and only their starts are shown.',
  };
  const origin = `${metadata.connection} · ${durationText(metadata.duration_ms)}`;
  const cutNote = notes[String(metadata.truncation_reason)];
  showGrid(sluice, { statement: oneLine(target.sql, 500), origin, columns: data.columns, cutNote }, data.rows);
}

/** On Redis, a file's statements are commands. */
function call<Data>(sluice: Sluice, { connection, sql, ...scope }: StatementTarget, kind: 'read' | 'write', limits = {}) {
  return withCancel(`Running ${oneLine(sql, 60)}`, async (signal) => {
    const redis = (await sluice.runtime.connection(connection, sluice.person()).server(signal)).engine === 'redis';
    const child =
      kind === 'write' ? 'db_write.execute_write' : redis ? 'db_query.execute_redis_command' : 'db_query.execute_query';
    return sluice.ask<Data>(connection, child, { [redis ? 'command' : 'sql']: sql, ...scope, ...limits }, signal);
  });
}
