import picomatch from 'picomatch/posix';
import * as z from 'zod';
import type { LocalContext } from './child';

export const DEFAULT_LIMIT = 200;

export const paging = {
  limit: z.int().min(1).max(100_000).optional().describe(`Default ${DEFAULT_LIMIT}`),
  page: z
    .union([z.string().min(1).max(2048), z.int().min(1)])
    .optional()
    .describe('The last next_cursor, or a page number'),
};

export interface List<Item> {
  items: Item[];
  next_cursor: string | null;
  truncated: boolean;
}

export function listOf<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item), next_cursor: z.string().nullable(), truncated: z.boolean() });
}

/** One page of a whole list. A cursor holds only for the same caller, arguments and item keys. */
export function pageOf<Item>(
  all: readonly Item[],
  { limit = DEFAULT_LIMIT, page = 1, ...args }: { limit?: number; page?: string | number },
  { runtime, caller, metadata }: LocalContext,
  keyOf: (item: Item) => unknown = () => 0,
): List<Item> {
  const subject = () => [caller.identity, args, all.map(keyOf)];
  const numbered = /^[1-9]\d*$/.test(String(page));
  const start = numbered ? (Number(page) - 1) * limit : Number(runtime.cursors.open(String(page), subject()));
  const items = all.slice(start, start + limit);
  const truncated = start + limit < all.length;
  Object.assign(metadata, { page_size: limit, returned_items: items.length, total_visible_items: all.length });
  return { items, next_cursor: truncated ? runtime.cursors.sign(String(start + limit), subject()) : null, truncated };
}

/** The named items that match `pattern`, sorted by name and paged. */
export function namedPage<Item extends { name: string; schema?: string }>(
  all: readonly Item[],
  args: { pattern?: string; limit?: number; page?: string | number },
  context: LocalContext,
): List<Item> {
  const matches = globMatcher(args.pattern);
  const order = (a = '', b = '') => (a < b ? -1 : Number(a > b));
  const sorted = all.filter((item) => matches(item.name)).sort((a, b) => order(a.name, b.name) || order(a.schema, b.schema));
  return pageOf(sorted, args, context, (item) => item.name);
}

export function globMatcher(pattern: string | undefined): (name: string) => boolean {
  if (pattern === undefined) return () => true;
  // These are names, not paths, so nothing but the three wildcards is special, and a slash is a character like any other.
  const flat = (text: string) => text.replaceAll('/', '\uE000');
  const glob = flat(pattern).replace(/[(){}|+@"\\]|^!/g, '\\$&');
  const matches = picomatch(glob, { dot: true, noglobstar: true, posix: true, fastpaths: false });
  return (name) => matches(flat(name));
}
