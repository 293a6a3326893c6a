import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { QueryRequest } from '../../runtime/database';
import type { SavedPlan } from '../backend/plans';
import { oneLine } from '../plain-text';
import type { Sluice } from '../sluice';
import type { PlanDocument } from './messages';

/** A statement, or on Doris an earlier query, and where to ask about it. */
export interface PlanQuery extends Partial<Omit<QueryRequest, 'max_rows'>> {
  connection: string;
  query_id?: string;
}

export async function documentFromFile({ backend }: Sluice, uri: vscode.Uri): Promise<PlanDocument> {
  const title = basename(uri.path);
  const edited = vscode.workspace.textDocuments.some(
    (document) => document.isDirty && document.uri.toString() === uri.toString(),
  );
  if (uri.scheme === 'file' && !edited) return backend.ask('planFromFile', { path: uri.fsPath, title });
  return backend.ask('planFromText', { text: (await vscode.workspace.openTextDocument(uri)).getText(), title });
}

export const titleFor = ({ sql, query_id }: PlanQuery) => oneLine(sql ?? query_id ?? '', 200);

export async function saveDocument({ text, statement, findings }: PlanDocument): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const defaultUri = folder && vscode.Uri.joinPath(folder, 'query.plan.json');
  const uri = await vscode.window.showSaveDialog({ title: 'Save Plan', defaultUri });
  const saved: SavedPlan = { sluice_plan: 1, statement, findings, text };
  if (uri) await vscode.workspace.fs.writeFile(uri, Buffer.from(`${JSON.stringify(saved, null, 2)}\n`));
}
