import { ARGUMENT_INVALID } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import { DEFAULT_LIMIT, type List } from '../lists';

export interface Paging {
  limit?: number;
  page?: string | number;
}

const MOST_A_PAGE = 1000;
const DEEPEST = 100_000;

function bounds({ limit = DEFAULT_LIMIT, page = 1 }: Paging) {
  const size = Math.min(limit, MOST_A_PAGE);
  if (!/^[1-9]\d*$/.test(String(page)) || Number(page) * size > DEEPEST) {
    throw new SluiceError(ARGUMENT_INVALID, `page is the last next_cursor or a page number, within the first ${DEEPEST} items.`);
  }
  return { size, end: Number(page) * size };
}

/** The LIMIT that lets `livePage` tell whether more exist. */
export const rowsWanted = (args: Paging) => bounds(args).end + 1;

/** A page of something that changes by the second. A cursor tied to its items would never hold, so it is a page number. */
export function livePage<Item>(all: readonly Item[], args: Paging): List<Item> {
  const { size, end } = bounds(args);
  const truncated = all.length > end;
  return { items: all.slice(end - size, end), next_cursor: truncated ? String(end / size + 1) : null, truncated };
}
