import type { Failure } from './failure';
import type { Manifest } from './manifest';

export interface Result<Data = unknown> {
  mode: 'result';
  domain: string;
  child_tool: string;
  /** Left out of text answers, which do not show it, unless the caller sent one. */
  manifest_version?: string;
  data: Data;
  metadata: {
    request_id: string;
    duration_ms: number;
    source: string;
    truncated: boolean;
    status: 'success' | 'partial';
  } & Record<string, unknown>;
  warnings: string[];
}

export interface ErrorEnvelope {
  mode: 'error';
  domain: string;
  child_tool?: string;
  manifest_version?: string;
  error: Failure;
}

export type Envelope = Manifest | Result | ErrorEnvelope;

export interface Answer {
  readonly envelope: Envelope;
  /** What the caller asked to see: compact text, or the envelope as JSON. */
  readonly text: string;
}
