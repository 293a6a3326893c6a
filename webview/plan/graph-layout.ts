import { hierarchy, tree } from 'd3-hierarchy';
import { createNode, expectedRows, type Plan, type PlanNode } from '../../src/plan/model';
import { shape } from '../page/dom';

export const CARD = { width: 216, height: 70 };
const GROUP_COLOURS = 5;
const GROUP_MARGIN = 12;

/** The middle of a card's top edge. */
export type Places = Map<PlanNode, { x: number; y: number }>;

export function layOut({ roots, nodes }: Plan, collapsed: ReadonlySet<number>): Places {
  const grouped = nodes.some((node) => node.group);
  const top = hierarchy(createNode('', 'other', { children: roots }), (node) =>
    collapsed.has(node.id) ? undefined : node.children,
  );
  const arrange = tree<PlanNode>()
    .nodeSize([CARD.width + (grouped ? 36 : 22), CARD.height + (grouped ? 48 : 36)])
    .separation(() => 1);
  const places: Places = new Map();
  arrange(top).eachBefore(({ data, x, y, depth }) => depth > 0 && places.set(data, { x, y }));
  return places;
}

function curve(node: PlanNode, places: Places): string {
  const [from, to] = [places.get(node.parent!)!, places.get(node)!];
  const [start, middle] = [from.y + CARD.height, (from.y + CARD.height + to.y) / 2];
  return `M${from.x},${start}C${from.x},${middle} ${to.x},${middle} ${to.x},${to.y}`;
}

/** An edge is as wide as the rows that pass along it, and dashed where they are a guess. */
export function drawEdges(places: Places): SVGElement[] {
  const rowsOf = (node: PlanNode) => node.rows ?? expectedRows(node) ?? 0;
  const most = [...places.keys()].reduce((max, node) => Math.max(max, rowsOf(node)), 1000);
  return [...places.keys()].flatMap((node) => {
    const width = 1.25 + 9 * (rowsOf(node) / most) ** 0.35;
    const kind = node.rows === undefined && node.estimatedRows !== undefined ? 'edge guessed' : 'edge';
    return node.parent ? shape('path', { class: kind, d: curve(node, places), 'stroke-width': width.toFixed(1) }) : [];
  });
}

/** A fragment or slice is a tinted region that follows its own operators, since boxes around subtrees would overlap. */
export function drawGroups(places: Places): SVGElement[] {
  const regions = new Map<string, SVGElement>();
  const labels: SVGElement[] = [];
  const [width, height] = [CARD.width + 2 * GROUP_MARGIN, CARD.height + 2 * GROUP_MARGIN];
  for (const [node, { x, y }] of places) {
    if (!node.group) continue;
    if (!regions.has(node.group)) regions.set(node.group, shape('g', { class: `group colour-${regions.size % GROUP_COLOURS}` }));
    const region = regions.get(node.group)!;
    const joined = node.parent?.group === node.group;
    const [left, top] = [x - width / 2, y - GROUP_MARGIN - (joined ? 0 : 10)];
    region.append(shape('rect', { x: left, y: top, width, height: height + (joined ? 0 : 10), rx: 12 }));
    if (joined) {
      const above = places.get(node.parent!)!;
      const [from, to] = [Math.min(x, above.x), Math.max(x, above.x)];
      region.append(
        shape('rect', {
          x: from - width / 2,
          y: above.y + CARD.height - GROUP_MARGIN,
          width: to - from + width,
          height: y - above.y - CARD.height + 2 * GROUP_MARGIN,
          rx: 12,
        }),
      );
    } else labels.push(shape('text', { class: 'group-name', x: left + GROUP_MARGIN, y: y - 7 }, node.group));
  }
  return [...regions.values(), ...labels];
}
