import { assigned } from './assignments';
import type { RowChange, Stored } from './change';
import type { Clauses, Span } from './clauses';
import { MODIFIERS } from './inserts';

const ACTIONS = ['then update', 'then delete', 'then insert', 'then do'];

interface Branch {
  /** The rows that it is for: those in both tables, or in one alone. */
  readonly of: 'both' | 'source' | 'target';
  readonly condition?: Span;
  readonly action: Span;
}

/** MERGE. Its rows are those for which the first branch that fits does something. */
export function rowsMerged(clauses: Clauses, verb: number, end: number): RowChange {
  const using = clauses.find(['using'], verb, end);
  const [branches, firstBranch] = branchesOf(clauses, using, end);
  // A source that is a join has an ON of its own.
  let on = using;
  for (let next; (next = clauses.find(['on'], on + 1, firstBranch)) < firstBranch;) on = next;
  const target: Span = [verb + 2, using];
  const source: Span = [using + 1, on];
  const match = ['(', [on + 1, firstBranch] as const, ')'];
  const rowsOf = {
    both: [target, ',', source, 'WHERE', ...match],
    source: [source, 'WHERE NOT EXISTS (SELECT 1 FROM', target, 'WHERE', ...match, ')'],
    target: [target, 'WHERE NOT EXISTS (SELECT 1 FROM', source, 'WHERE', ...match, ')'],
  };
  const rows = [...new Set(branches.map(({ of }) => of))].map((kind) => {
    const cases = branches.flatMap(({ of, condition = 'true', action }) =>
      of === kind ? ['WHEN', condition, `THEN ${clauses.word(action[0]) !== 'do'}`] : [],
    );
    return clauses.excerpt([0, verb], 'SELECT 1 AS one FROM', ...rowsOf[kind], 'AND CASE', ...cases, 'END');
  });
  const sources = [source, ',', target];
  return {
    targets: [clauses.nameAt(clauses.skip(MODIFIERS, verb + 1)).parts],
    sweeping: branches.some(({ of }) => of === 'target'),
    rows,
    counting: 'exact',
    stores: branches.flatMap(({ action: [from, to] }): Stored | [] => {
      if (clauses.word(from) === 'update') return assigned(clauses, verb, [from + 2, to], sources);
      const values = clauses.find(['values ('], from, to);
      if (values === to) return [];
      return {
        values: clauses.excerpt([0, verb], 'SELECT', [values + 2, to - 1], 'FROM', source),
        into: clauses.word(from + 1) === '(' ? clauses.namesIn(from + 1) : 'in order',
      };
    }),
    sources,
  };
}

/** Also gives where the first one starts. */
function branchesOf(clauses: Clauses, from: number, to: number): [Branch[], number] {
  const starts: number[] = [];
  let cases = 0;
  for (let at = from; (at = clauses.find(['when', 'case', 'end'], at + 1, to)) < to;) {
    if (clauses.word(at) !== 'when') cases += clauses.word(at) === 'case' ? 1 : -1;
    else if (cases === 0) starts.push(at);
  }
  const branches = starts.map((start, index): Branch => {
    const next = starts[index + 1] ?? to;
    const then = clauses.find(ACTIONS, start, next);
    const and = clauses.find(['and'], start, then);
    const unmatched = clauses.find(['by source'], start, and) < and ? 'target' : 'source';
    return {
      of: clauses.word(start + 1) === 'matched' ? 'both' : unmatched,
      condition: and < then ? [and + 1, then] : undefined,
      action: [then + 1, next],
    };
  });
  return [branches, starts[0] ?? to];
}
