import * as vscode from 'vscode';
import { READ_ONLY_VIOLATION } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import { countOf, durationText } from '../amounts';
import { showGrid } from '../grid/panel';
import { oneLine, plainText } from '../plain-text';
import { withCancel } from '../progress';
import type { Sluice } from '../sluice';
import type { StatementTarget } from './statement-target';

const titleOf = ({ sql }: StatementTarget) => `Running ${oneLine(sql, 60)}`;

/** What the guard does not take as a read is offered as a write, which waits for the person's approval. */
export async function runStatement(sluice: Sluice, target: StatementTarget): Promise<void> {
  try {
    await readIntoGrid(sluice, target);
  } catch (error) {
    const isWrite = error instanceof SluiceError && error.reason.name === READ_ONLY_VIOLATION.name && !error.details.server_code;
    if (!isWrite) throw error;
    const count = await withCancel(titleOf(target), (signal) => sluice.backend.ask('write', target, signal));
    const affected = typeof count === 'number' ? ` ${countOf(count, 'row')} affected.` : '';
    void vscode.window.showInformationMessage(plainText(`Done on ${target.connection}.${affected}`));
  }
}

/** Without `mostRows`, as many as the connection allows. */
export async function readIntoGrid(sluice: Sluice, target: StatementTarget, mostRows = Infinity): Promise<void> {
  const { columns, rowCount, metadata, moved } = await withCancel(titleOf(target), (signal) =>
    sluice.backend.ask('read', { target, mostRows }, signal),
  );
  const first = `Only the first ${countOf(rowCount, 'row')} ${rowCount === 1 ? 'is' : 'are'} shown`;
  const notes: Record<string, string> = {
    row_limit: `${first}; the result has more.`,
    byte_limit: `${first}; the result is too large to hold.`,
    cell_limit: 'Some values are too long to hold, and only their starts are shown.',
  };
  const origin = `${metadata.connection} · ${durationText(metadata.duration_ms)}`;
  const cutNote = notes[String(metadata.truncation_reason)];
  showGrid(sluice, { statement: oneLine(target.sql, 500), origin, columns, rowCount, cutNote }, moved);
}
