import { select } from 'd3-selection';
import { zoom, zoomIdentity, zoomTransform, type D3ZoomEvent } from 'd3-zoom';
import type { PlanNode } from '../../src/plan/model';
import { styled } from '../page/dom';
import { CARD, type Places } from './graph-layout';
import type { Scene } from './scene';

const MARGIN = 36;
const LEGEND_HEIGHT = 40;
/** A plan that fits only at a smaller scale opens at this one, on its selected operator. */
export const LEGIBLE_SCALE = 0.66;

/** Pans and zooms by moving one element, so that a large plan costs no more to move than a small one. */
export class Camera {
  places: Places = new Map();
  private readonly behaviour = zoom<HTMLElement, unknown>().scaleExtent([0.004, 2.5]).clickDistance(4);
  private readonly target;
  private dragged = false;
  private size: DOMRectReadOnly | undefined;

  constructor(
    private readonly scene: Scene,
    private readonly viewport: HTMLElement,
    stage: HTMLElement,
  ) {
    this.target = select(viewport).call(this.behaviour).on('dblclick.zoom', null);
    this.behaviour.on('zoom', ({ transform: { x, y, k }, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
      this.dragged ||= Boolean(sourceEvent);
      styled(stage, { transform: `translate(${x}px, ${y}px) scale(${k})` }).classList.toggle('distant', k < 0.25);
    });
    this.behaviour.on('end', () => this.dragged && this.remember());
    const { camera } = scene.state;
    if (camera) this.move(camera.x, camera.y, camera.k);
    new ResizeObserver(([entry]) => this.resized(entry!.contentRect)).observe(viewport);
  }

  /** Once the person has moved the graph, what is in the middle stays there. */
  private resized(size: DOMRectReadOnly): void {
    if (size.width === 0) return;
    const { width, height } = this.size ?? size;
    const { camera } = this.scene.state;
    this.size = size;
    if (!camera) return this.fit(LEGIBLE_SCALE);
    this.move(camera.x + (size.width - width) / 2, camera.y + (size.height - height) / 2, camera.k);
    this.remember();
  }

  scale(factor: number): void {
    this.behaviour.scaleBy(this.target, factor);
    this.remember();
  }

  fit(smallest: number): void {
    const { clientWidth: width, clientHeight: height } = this.viewport;
    if (width === 0 || this.places.size === 0) return;
    let [left, right, top, bottom] = [Infinity, -Infinity, Infinity, -Infinity];
    for (const { x, y } of this.places.values()) {
      [left, right, top, bottom] = [Math.min(left, x), Math.max(right, x), Math.min(top, y), Math.max(bottom, y + CARD.height)];
    }
    const k = Math.max(
      smallest,
      Math.min(1.1, (width - MARGIN) / (right - left + CARD.width), (height - 2 * MARGIN) / (bottom - top)),
    );
    const wide = (right - left + CARD.width) * k > width;
    const middle = wide ? this.places.get(this.scene.plan.nodes[0]!)!.x : (left + right) / 2;
    this.move(width / 2 - middle * k, Math.max(MARGIN, (height - (bottom - top) * k) / 2) - top * k, k);
    if (smallest > 0) this.reveal(this.scene.selected);
    else this.remember();
  }

  reveal(node: PlanNode | undefined): void {
    const place = node && this.places.get(node);
    const { clientWidth: width, clientHeight: height } = this.viewport;
    if (!place || width === 0) return;
    const now = zoomTransform(this.viewport);
    const [x, y] = now.apply([place.x, place.y + CARD.height / 2]);
    const outside = (at: number, size: number, room: number) => at < (size * now.k) / 2 || at > room - (size * now.k) / 2;
    const [dx, dy] = [
      outside(x, CARD.width, width) ? width / 2 - x : 0,
      outside(y, CARD.height, height - LEGEND_HEIGHT) ? height * 0.6 - y : 0,
    ];
    this.move(now.x + dx, now.y + dy, now.k);
    if (this.scene.state.camera) this.remember();
  }

  /** Keeps a node where it is on the screen while the layout changes around it. */
  holding(node: PlanNode | undefined, rearrange: () => void): void {
    const before = node && this.places.get(node);
    rearrange();
    const after = node && this.places.get(node);
    if (before && after) this.behaviour.translateBy(this.target, before.x - after.x, 0);
  }

  private move(x: number, y: number, k: number): void {
    this.behaviour.transform(this.target, zoomIdentity.translate(x, y).scale(k));
  }

  private remember(): void {
    this.dragged = false;
    const { x, y, k } = zoomTransform(this.viewport);
    this.scene.set({ camera: { x, y, k } });
  }
}
