/** An error that the server sent as a reply. */
export class ErrorReply {
  constructor(readonly message: string) {}
}

/** A status, and an integer beyond 2^53, are strings. */
export type Reply = Buffer | string | number | null | ErrorReply | Reply[];

/** A reply with its bytes read as UTF-8. */
export type TextReply = string | number | null | TextReply[];

/** The true size of each value of which only the start was kept. */
export const wholeSizes = new WeakMap<Buffer, number>();

/** The arrays that were not read to their end. */
export const unfinished = new WeakSet<Reply[]>();

export function asText(reply: Reply): TextReply {
  if (Array.isArray(reply)) return reply.map(asText);
  return reply instanceof ErrorReply ? reply.message : Buffer.isBuffer(reply) ? reply.toString() : reply;
}

export const asList = <Item>(reply: Item | Item[]): Item[] => (Array.isArray(reply) ? reply : []);

export function inGroups<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.floor(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));
}

/** A reply of names and values in turn, such as HELLO's or CONFIG GET's. */
export function asRecord(reply: TextReply): Partial<Record<string, TextReply>> {
  return Object.fromEntries(inGroups(asList(reply), 2));
}

/** The `name:value` lines of INFO or CLUSTER INFO. */
export function infoLines(text: string): [name: string, value: string][] {
  return [...text.matchAll(/^([^#:\r\n]+):(.*)$/gm)].map(([, name, value]) => [name!, value!]);
}

export const infoFields = (reply: TextReply): Partial<Record<string, string>> => Object.fromEntries(infoLines(String(reply)));
