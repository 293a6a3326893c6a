import * as vscode from 'vscode';
import type { Sluice } from '../sluice';
import type { PlanQuery } from './documents';

/** A statement to explain, or with `profile` to run; or the text of a plan that is already at hand. */
export type PlanRequest = (PlanQuery & { profile?: boolean }) | { text: string; title?: string; statement?: string };

/** Opens the plan panel beside the active editor. It resolves once the plan, or the reason for having none, is showing. */
export async function openPlanPanel(sluice: Sluice, request: PlanRequest, { preserveFocus = false } = {}): Promise<void> {
  const { PlanPanel } = await import('./panel');
  const column = [...PlanPanel.open].at(-1)?.view.viewColumn ?? vscode.ViewColumn.Beside;
  if ('text' in request) {
    const plan = await sluice.backend.ask('planFromText', { title: 'Plan', ...request });
    return PlanPanel.create(sluice, preserveFocus, column).show({ plan });
  }
  const { profile = request.query_id !== undefined, ...query } = request;
  await PlanPanel.create(sluice, preserveFocus, column).run(query, profile);
}
