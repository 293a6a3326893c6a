import type { FromPage, Showing } from '../../src/extension/plans/messages';
import { comparePlans, type Pair } from '../../src/plan/compare';
import type { Finding } from '../../src/plan/findings/finding';
import type { Plan, PlanNode } from '../../src/plan/model';
import { ancestorsOf } from '../../src/plan/tree';
import { titleOf } from '../../src/plan/wording';

/** What the person has done to the page. The editor keeps it across hiding and reloading. */
export interface State {
  panel: string;
  revision?: string;
  view: string;
  selected?: number;
  search: string;
  collapsed: number[];
  sort?: { column: number; descending: boolean };
  /** Where the graph has been moved to. Until it is moved, it fits itself to the window. */
  camera?: { x: number; y: number; k: number };
  flameRoot?: number;
}

type Change = Partial<State>;

/** The plan on show, and the one state that all of its views share. */
export class Scene {
  readonly pairs: Pair[];
  matches = new Set<PlanNode>();
  private readonly pairsByNode: Map<PlanNode | undefined, Pair>;
  private readonly listeners: ((change: Change) => void)[] = [];

  constructor(
    readonly showing: Showing,
    readonly plan: Plan,
    readonly baseline: Plan | undefined,
    readonly state: State,
    readonly send: (message: FromPage) => void,
  ) {
    this.pairs = baseline ? comparePlans(baseline, plan) : [];
    this.pairsByNode = new Map(this.pairs.map((pair) => [pair.after, pair]));
    this.findMatches();
  }

  get selected(): PlanNode | undefined {
    return this.plan.nodes[(this.state.selected ?? 0) - 1];
  }

  pairOf = (node: PlanNode) => this.pairsByNode.get(node);
  findingsOf = (node: PlanNode): Finding[] => this.showing.plan.findings.filter((finding) => finding.node === node.id);

  onChange(listener: (change: Change) => void): void {
    this.listeners.push(listener);
  }

  set(change: Change): void {
    Object.assign(this.state, change);
    if ('search' in change) this.findMatches();
    for (const listener of this.listeners) listener(change);
  }

  /** Unfolds whatever hides the node. */
  select(node: PlanNode | undefined): void {
    if (!node) return;
    const above = new Set(ancestorsOf(node).map(({ id }) => id));
    const collapsed = this.state.collapsed.filter((id) => !above.has(id));
    this.set({ selected: node.id, ...(collapsed.length < this.state.collapsed.length && { collapsed }) });
  }

  /** The arrow keys of the views that draw a parent above its inputs. Says whether the key was one. */
  walk(key: string): boolean {
    const node = this.selected;
    const row = this.plan.nodes.filter(({ depth }) => depth === node?.depth);
    const beside = (step: number) => row[row.indexOf(node!) + step];
    const targets = new Map([
      ['ArrowUp', node?.parent],
      ['ArrowDown', node?.children[0]],
      ['ArrowLeft', beside(-1)],
      ['ArrowRight', beside(1)],
      ['Home', this.plan.nodes[0]],
    ]);
    if (targets.has(key)) this.select(node ? targets.get(key) : this.plan.nodes[0]);
    return targets.has(key);
  }

  /** Shows on an operator's element whether it is selected, and whether the search found it. */
  mark<Marked extends Element>(target: Marked, node: PlanNode | undefined): Marked {
    target.setAttribute('aria-selected', String(node !== undefined && node === this.selected));
    target.classList.toggle('match', node !== undefined && this.matches.has(node));
    return target;
  }

  private findMatches(): void {
    const wanted = this.state.search.trim().toLowerCase();
    const textOf = (node: PlanNode) =>
      [titleOf(node), node.link, node.group, node.condition, node.filter, ...node.details.values()].join('\n');
    this.matches = new Set(wanted ? this.plan.nodes.filter((node) => textOf(node).toLowerCase().includes(wanted)) : []);
  }
}
