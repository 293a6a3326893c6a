import { asText, unfinished, type Reply, type TextReply } from '../../engines/redis/replies';
import { argumentsOf } from '../../sql/redis/dialect';
import { textOf } from '../../sql/redis/quoting';
import type { RedisWrite } from '../../sql/writes/redis-verdict';
import type { Masking } from '../masking/masking';
import { showMasked, valueMask } from '../redis/cells';

export interface WrittenReply {
  readonly reply: TextReply;
  readonly warnings: readonly string[];
}

/** These answer with what a key held, or with what follows from it. */
const GIVES_VALUES =
  /^(set|setbit|h?get\w+|\w+pop|zpopm..|lmove|rpoplpush|[hz]?incr\w*|decr\w*|bitfield|x\w*claim|json\.num\w+)$/;

/** A write's reply, masked and shown as a read's values are. `hidesAll` is for bits out of a value with sensitive parts. */
export function shownReply(reply: Reply, { statement, keys }: RedisWrite, masking: Masking, most: number, hidesAll: boolean) {
  const { text: name } = statement;
  const args = argumentsOf(statement).map(textOf);
  // A status is a string, and a value is bytes.
  const givesValues = reply !== 'OK' && (GIVES_VALUES.test(name) || (name === 'zadd' && Buffer.isBuffer(reply)));
  const mask = valueMask(masking, givesValues ? keys.map(textOf) : [], hidesAll);
  // HGETDEL and HGETEX give one value for each field that follows FIELDS and its count.
  const firstField = name.startsWith('hget') ? args.findIndex((arg, at) => at > 1 && /^fields$/i.test(arg)) + 2 : undefined;
  const warnings = new Set<string>();

  function shown(item: Reply, field: string | undefined): TextReply {
    if (Array.isArray(item)) {
      if (unfinished.has(item)) warnings.add('The reply is too large, and only its start is given.');
      const before = (at: number) => (name.endsWith('claim') && at % 2 === 1 ? String(item[at - 1]) : undefined);
      return item.map((inner, at) => shown(inner, firstField ? args[firstField + at] : before(at)));
    }
    if (!Buffer.isBuffer(item)) return mask(field, asText(item) as string | number | null) as TextReply;
    const { cell, binary, cut } = showMasked(item, (text) => mask(field, text), most);
    if (binary) warnings.add('Values that are not UTF-8 are given as 0x and hex.');
    if (cut) warnings.add(`A value of ${cut.bytes} bytes is cut by cell_limit.`);
    return cell as string;
  }
  return { reply: shown(reply, name.startsWith('hincr') ? args[2] : undefined), warnings: [...warnings] } satisfies WrittenReply;
}
