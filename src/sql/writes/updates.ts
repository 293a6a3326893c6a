import { assigned } from './assignments';
import type { RowChange } from './change';
import type { Clauses, Span } from './clauses';

const CONSTANT_WORDS = /^(true|false|null|and|or|not|is|in|between|like|current_\w+)$/;
const AFTER_A_TABLE = /^(inner|cross|left|right|natural|join|straight_join|on|using|use|force|ignore|partition)$/;

interface NamedTable {
  readonly name: string[];
  readonly alias: string;
}

/** UPDATE and DELETE. */
export function rowsChanged(clauses: Clauses, verb: number, end: number): RowChange {
  const updates = clauses.word(verb) === 'update';
  const start = clauses.skip(/^(low_priority|quick|ignore)$/, verb + 1);
  const tail = clauses.find(['order by', 'limit'], start, end);
  const where = clauses.find(['where'], start, tail);
  const first = updates ? start : clauses.find(['from'], start, where) + 1;
  const tablesEnd = updates ? clauses.find(['set'], start, where) : usingClause(clauses, first, where);
  const others = updates ? clauses.find(['from'], tablesEnd, where) : tablesEnd;
  const own: Span = [first, tablesEnd];
  const beside: Span = [others + 1, where];
  const filter: Span = [where, tail];
  const assignments: Span = [tablesEnd + 1, others];

  // MySQL's DELETE a FROM a JOIN b and DELETE FROM a USING a JOIN b name their targets twice.
  const listsFirst = !updates && first > start + 1;
  const repeats = !updates && clauses.mysql && others < where;
  const tables = repeats ? beside : own;
  const joined = tablesIn(clauses, tables);
  const written = updates
    ? clauses.entries(assignments).map((at) => clauses.nameAt(at).parts.at(-2))
    : clauses.entries(listsFirst ? [start, first - 1] : own).map((at) => clauses.nameAt(at).parts.at(-1));
  const joins = clauses.find([',', 'join', 'straight_join'], ...tables) < tables[1] || joined.length > 1;
  const { targets, most } = joins ? changedAmong(joined, written) : { targets: joined.slice(0, 1), most: 1 };

  const semiJoins = others < where && !repeats;
  const from = semiJoins ? [own, 'WHERE EXISTS (SELECT 1 FROM', beside, filter, ')'] : [tables, filter];
  const rows = clauses.excerpt([0, verb], 'SELECT 1 AS one FROM', ...from, [clauses.find(['limit'], tail, end), end]);
  const sources = semiJoins ? [own, ',', beside] : [tables];
  const chooses = clauses.lexemes
    .slice(where + 1, tail)
    .some(({ name, word }, at) => name !== undefined && !CONSTANT_WORDS.test(word) && clauses.word(where + at + 2) !== '(');
  return {
    targets: targets.map(({ name }) => name),
    sweeping: !chooses,
    // Each row of a join changes at most one row of each target.
    rows: Array.from({ length: most }, () => rows),
    counting: joins || clauses.find(['ignore'], verb, start) < start ? 'at most' : 'exact',
    chosenFrom: chooses && !joins ? clauses.excerpt('SELECT 1 AS one FROM', tables) : undefined,
    stores: updates ? [assigned(clauses, verb, assignments, sources)] : [],
    sources,
  };
}

/** A column that is written without its table can be any table's. */
function changedAmong(tables: readonly NamedTable[], written: readonly (string | undefined)[]) {
  const named = written.map((name) => tables.filter(({ alias }) => alias.toLowerCase() === name?.toLowerCase()));
  const known = [...new Set(named.flat())];
  const open = named.filter((found) => found.length === 0).length;
  return { targets: open > 0 ? tables : known, most: Math.max(1, Math.min(known.length + open, tables.length)) };
}

/** The tables of a list of joins, also in brackets. A derived table cannot be written, and is left out. */
function tablesIn(clauses: Clauses, [from, to]: Span): NamedTable[] {
  const tables: NamedTable[] = [];
  for (let at = from, expected = true; at < to; at++) {
    const word = clauses.word(at);
    if (word === '(') {
      if (expected && !/^(select|with|values|table)$/.test(clauses.word(at + 1))) continue;
      [at, expected] = [clauses.closing(at), false];
    } else if (/^(,|join|straight_join)$/.test(word)) expected = true;
    else if (expected && word !== (clauses.postgres ? 'only' : 'lateral')) {
      const { parts, span } = clauses.nameAt(at);
      const next = clauses.skip(/^as$/, span[1]);
      const alias = next < to && !AFTER_A_TABLE.test(clauses.word(next)) ? clauses.lexemes[next]!.name : undefined;
      if (clauses.word(span[1]) !== '(') tables.push({ name: parts, alias: alias ?? parts.at(-1)! });
      expected = false;
    }
  }
  return tables;
}

/** Not the USING of a join, which a bracket follows and a JOIN precedes. */
function usingClause(clauses: Clauses, from: number, to: number): number {
  const using = clauses.find(['using'], from, to);
  return clauses.find(['join'], from, using) < using ? to : using;
}
