import { rule, type Finding } from '../../evidence/findings';

export interface IndexUse {
  name: string;
  type: string;
  /** Each key with all that decides what it can serve: its column or expression, length, order and operator class. */
  keys: string[];
  /** Whatever else two indexes must share for one to replace the other, such as a condition. */
  traits: string;
  /** It enforces a constraint. */
  unique: boolean;
  /** A foreign key needs an index that starts as this one does. */
  required?: boolean;
  /** Null where the server does not count. */
  scans: number | null;
  size_bytes?: number | null;
  drop: string;
}

const DUPLICATE = rule('DUPLICATE_INDEX', 'medium', 'Another index serves every lookup that this one does');
const UNUSED = rule('UNUSED_INDEX', 'low', 'No query has used the index since the counters began');

export function indexFindings(indexes: readonly IndexUse[]): Finding[] {
  return indexes.flatMap((index, at) => {
    const { name, unique, required, scans, size_bytes, drop } = index;
    // Of two equal indexes, one has to stay: the one behind a constraint, or else the first.
    const covering = indexes.find(
      (other, place) => place !== at && covers(other, index) && (!covers(index, other) || other.unique || place < at),
    );
    if (unique) return [];
    if (covering) return DUPLICATE(true, name, { covered_by: covering.name, size_bytes }, drop);
    const needed =
      required || indexes.some((other) => other !== index && other.scans !== 0 && !other.unique && covers(index, other));
    return UNUSED(scans === 0 && !needed, name, { scans, size_bytes }, `If no replica or rare job needs it: ${drop}`);
  });
}

function covers(wide: IndexUse, narrow: IndexUse): boolean {
  const servesPrefixes = /^btree$/i.test(wide.type);
  const starts = narrow.keys.every((key, at) => key === wide.keys[at]);
  return (
    wide.type === narrow.type &&
    wide.traits === narrow.traits &&
    starts &&
    (servesPrefixes || wide.keys.length === narrow.keys.length)
  );
}
