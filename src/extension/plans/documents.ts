import { basename } from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod';
import { findProblems } from '../../plan/findings/find';
import { readPlan } from '../../plan/read';
import { clip } from '../../plan/wording';
import type { QueryRequest } from '../../runtime/database';
import { readPlanFile } from '../../tools/query/plans/plan-file';
import { findingSchema } from '../../tools/query/plans/summary';
import type { Sluice } from '../sluice';
import type { PlanDocument } from './messages';

/** A statement, or on Doris an earlier query, and where to ask about it. */
export interface PlanQuery extends Partial<Omit<QueryRequest, 'max_rows'>> {
  connection: string;
  query_id?: string;
}

/** A saved file keeps its findings, because they drew on the server's catalog. */
const savedSchema = z.object({
  sluice_plan: z.literal(1),
  text: z.string(),
  statement: z.string().optional(),
  findings: z.array(findingSchema),
});

export async function documentFromText(text: string, title: string, statement?: string): Promise<PlanDocument> {
  const plan = await readPlan(text, statement);
  const saved = /^\s*\{\s*"sluice_plan"/.test(text) ? savedSchema.safeParse(JSON.parse(text.trim())).data : undefined;
  return { title, text: saved?.text ?? text, statement: plan.statement, findings: saved?.findings ?? findProblems(plan) };
}

export async function documentFromFile(uri: vscode.Uri): Promise<PlanDocument> {
  const edited = vscode.workspace.textDocuments.find(
    (document) => document.isDirty && document.uri.toString() === uri.toString(),
  );
  const text =
    uri.scheme === 'file' && !edited ? await readPlanFile(uri.fsPath) : (await vscode.workspace.openTextDocument(uri)).getText();
  return documentFromText(text, basename(uri.path));
}

export async function documentFromServer(
  sluice: Sluice,
  query: PlanQuery,
  profile: boolean,
  signal: AbortSignal,
): Promise<PlanDocument> {
  const { connection, timeout_ms, ...args } = query;
  // The person has a Cancel button, so a profile may take as long as the connection allows.
  const limit = timeout_ms ?? sluice.runtime.connection(connection, sluice.person()).settings.limits.maxTimeoutMs;
  const { data } = await sluice.ask<Pick<PlanDocument, 'findings'> & { plan_text?: string; profile?: string }>(
    connection,
    profile ? 'db_query.get_query_profile' : 'db_query.explain_query',
    profile ? { ...args, timeout_ms: Math.min(limit, 300_000) } : args,
    signal,
  );
  return { title: titleFor(query), text: (data.profile ?? data.plan_text)!, statement: query.sql, findings: data.findings };
}

export const titleFor = ({ sql, query_id }: PlanQuery) =>
  clip((sql ?? query_id ?? '').slice(0, 1000).replace(/\s+/g, ' ').trim(), 200);

export async function saveDocument({ text, statement, findings }: PlanDocument): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const defaultUri = folder && vscode.Uri.joinPath(folder, 'query.plan.json');
  const uri = await vscode.window.showSaveDialog({ title: 'Save Plan', defaultUri });
  const saved: z.input<typeof savedSchema> = { sluice_plan: 1, statement, findings, text };
  if (uri) await vscode.workspace.fs.writeFile(uri, Buffer.from(`${JSON.stringify(saved, null, 2)}\n`));
}
