import type { Finding } from '../../plan/findings/finding';

/** A plan as it is kept, saved and sent to the page, which parses the text itself. */
export interface PlanDocument {
  title: string;
  text: string;
  statement?: string;
  findings: Finding[];
}

export interface Showing {
  type: 'plan';
  /** Changes with the plan, so that the page knows when its own state no longer fits. */
  revision: string;
  plan: PlanDocument;
  /** The earlier side of a comparison. */
  baseline?: PlanDocument;
  canRun: boolean;
}

export type ToPage = { panel: string } & (
  Showing | { type: 'running'; label: string; statement: string } | { type: 'failed'; message: string; canRun: boolean }
);

export type FromPage =
  | { type: 'ready' | 'cancel' | 'save' | 'compare' | 'swap' | 'profile' }
  | { type: 'copy'; text: string }
  | { type: 'ask'; node?: number };
