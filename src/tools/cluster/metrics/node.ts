import * as z from 'zod';
import { ARGUMENT_INVALID } from '../../../errors/reasons/calls';
import { SluiceError } from '../../../errors/sluice-error';
import { distinct, name } from '../../arguments';
import type { Context } from '../../child';
import type { Finding } from '../../evidence/findings';
import { keysWhere } from '../../evidence/records';
import { warn } from '../../evidence/sources';

const MOST_NAMES = 256;

const series = z.array(z.object({ labels: z.record(z.string(), z.string()), value: z.number() }));
const node = z.object({
  role: z.string(),
  node_id: z.string(),
  host: z.string().nullable(),
  metrics: z.record(z.string(), z.union([z.number(), series])),
});

export const nodes = z.array(node);
export const node_ids = distinct(name).optional().describe('Ids or hosts');

export type MeasuredNode = z.output<typeof node>;
export type Metrics = MeasuredNode['metrics'];

/** One view of an engine's metrics: the names that belong to it, and what they reveal. */
export interface Topic {
  names: RegExp;
  findings?(metrics: Record<string, number>, node: string): Finding[];
}

/** All that an engine measures, and how its figures divide among the children. */
export interface Instruments {
  /** `role` spares the nodes that have nothing to say on a topic. */
  read(context: Context, ids?: string[], role?: 'be'): Promise<MeasuredNode[]>;
  summary: Topic;
  memory: Topic;
  cache: Topic;
}

export function chooseNodes<Node extends { node_id: string; host: string | null }>(
  all: Node[],
  ids: string[] | undefined,
): Node[] {
  const chosen = all.filter(({ node_id, host }) => ids?.some((id) => id === node_id || id === host) ?? true);
  if (chosen.length > 0 || !ids) return chosen;
  const hint = `Nodes with metrics: ${all.map((node) => `${node.node_id} (${node.host})`).join(', ')}.`;
  throw new SluiceError(ARGUMENT_INVALID, 'node_ids matches no node.', { hint });
}

/** The findings see all of a node's figures, whichever of them are kept. */
export function report(context: Context, all: MeasuredNode[], topic: Topic, keep = (name: string) => topic.names.test(name)) {
  const nodes = all.map((node) => {
    const kept = Object.entries(keysWhere(node.metrics, keep));
    if (kept.length > MOST_NAMES) warn(context, `Only the first ${MOST_NAMES} metrics of a node are given.`);
    return { ...node, metrics: Object.fromEntries(kept.slice(0, MOST_NAMES)) };
  });
  return { nodes, findings: all.flatMap((node) => topic.findings?.(node.metrics as Record<string, number>, node.node_id) ?? []) };
}

/** Matches a whole name against any of the patterns, which spaces separate. */
export const namesLike = (patterns: string) => new RegExp(`^(${patterns.trim().split(/\s+/).join('|')})$`);

export const isSilent = ({ metrics }: MeasuredNode) => Object.keys(metrics).length === 0;

export function numbersOf(entries: Iterable<readonly [unknown, unknown]>): Record<string, number> {
  const numeric = [...entries].filter(([, value]) => /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(String(value)));
  return Object.fromEntries(numeric.map(([name, value]) => [name, Number(value)]));
}
