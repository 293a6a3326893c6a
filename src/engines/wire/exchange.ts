import type { RowLimits } from '../rows';
import { RowCollector, type RowFormat } from './row-collector';

/** For our own statements, whose answers must be whole. */
export const WHOLE: RowLimits = { maxRows: Infinity, maxBytes: 256 * 1024 * 1024, maxCellBytes: Infinity };

/** What both protocols keep while they read the answers to several statements that were sent together. */
export abstract class BatchExchange<Failure> {
  finished = false;
  /** The first error, and the index of the statement that it answers. */
  failure: (Failure & { index: number }) | undefined;
  protected index = 0;
  protected readonly collectors: (RowCollector | undefined)[];

  /** `wanted` has an entry for each statement: its limits, or nothing when its rows do not matter. */
  constructor(format: RowFormat, wanted: readonly (RowLimits | undefined)[]) {
    this.collectors = wanted.map((limits) => limits && new RowCollector(format, limits));
  }

  get satisfied(): boolean {
    return this.collectors[this.index]?.full === true;
  }

  /** Only those that are whole, or as whole as their limits let them be. */
  get results() {
    return this.collectors.slice(0, this.index + Number(this.satisfied)).flatMap((collector) => collector?.result ?? []);
  }

  /** An error in rows that nobody asked for does not spoil those that were. */
  get spoiled(): boolean {
    return this.failure !== undefined && !this.collectors[this.failure.index]?.full;
  }
}
