import * as z from 'zod';
import type { Direction } from './flows';

export const MOST_EDGES = 500;

export const walking = {
  direction: z.enum(['upstream', 'downstream', 'both']).optional(),
  depth: z.int().min(1).max(5).optional().describe('Default 3'),
};

export interface Reach {
  direction: Direction | 'both';
  depth: number;
}

export interface Step<Edge> {
  edge: Edge;
  direction: Direction;
  depth: number;
  /** The nodes from the start to the edge's far end. */
  path: string[];
}

/** The edges within reach of `starts`, each once and nearest first. Cycles end the walk. */
export function walk<Edge>(
  edges: readonly Edge[],
  ends: (edge: Edge) => [string, string],
  starts: string[],
  reach: Reach,
): Step<Edge>[] {
  const steps = new Map<Edge, Step<Edge>>();
  for (const direction of reach.direction === 'both' ? (['upstream', 'downstream'] as const) : [reach.direction]) {
    const [near, far] = direction === 'upstream' ? ([1, 0] as const) : ([0, 1] as const);
    const leaving = Map.groupBy(edges, (edge) => ends(edge)[near]);
    const paths = new Map(starts.map((start) => [start, [start]]));
    for (const [node, path] of paths) {
      for (const edge of path.length <= reach.depth ? (leaving.get(node) ?? []) : []) {
        const next = ends(edge)[far];
        if (!steps.has(edge)) steps.set(edge, { edge, direction, depth: path.length, path: [...path, next] });
        if (!paths.has(next)) paths.set(next, [...path, next]);
      }
    }
  }
  return [...steps.values()].sort((a, b) => a.depth - b.depth);
}

export function walkFlows<F extends { sources: string[]; target: string }>(flows: readonly F[], root: string, reach: Reach) {
  const links = flows.flatMap((flow) => [...new Set(flow.sources)].map((source) => ({ source, flow })));
  return walk(links, ({ source, flow }) => [source, flow.target], [root], reach);
}
