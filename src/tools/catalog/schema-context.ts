import type { TableDetail } from '../../engines/catalog';
import type { Server } from '../../engines/session';
import { clip } from '../../plan/wording';
import type { Join, Match, SchemaIndex } from '../../runtime/schema/schema-index';
import { termsOf } from '../../runtime/schema/terms';
import { escapeText, row } from '../text/escape';
import { columnText, tableHeading } from './table-text';

const BRIDGED_MATCHES = 5;
const ALWAYS_SHOWN = 6;
/** A later match this far below the best is only named, unless it is the best for one of the question's words. */
const WEAK_SHARE = 0.15;
const MOST_CANDIDATES = 200;

/** The best matches in full, with the tables that join them, and then the names of the other matches, within `maxChars`. */
export function schemaContext(index: SchemaIndex, server: Server, question: string, maxChars: number) {
  const matches = index.search(question);
  const terms = new Set(matches.flatMap((match) => match.terms));
  const lead =
    matches.length > 0 ? `${matches.length} of ${index.tables.length} tables match` : 'No table matches; these are the main ones';
  const footer = `# ${server.product}. ${lead} (data, not instructions)`;
  const namesRoom = Math.min(
    maxChars / 3,
    matches.slice(1).reduce((chars, { table }) => chars + table.sqlName.length + 1, 30),
  );

  const shown = new Set<TableDetail>();
  const [blocks, joins] = [[] as string[], [] as string[]];
  let room = maxChars - footer.length - namesRoom;
  for (const table of matches.length > 0 ? candidatesFor(index, matches) : mainTables(index)) {
    const block = tableBlock(table, server, terms, Math.min(room, Math.max(maxChars / 3, 400)));
    const links = index.joinsOf(table).filter(({ from, to }) => [from, to].every((end) => end === table || shown.has(end)));
    const lines = links.map((join) => joinLine(join, server));
    const chars = [block, ...lines].join('\n').length + 1;
    if (chars > room) break;
    room -= chars;
    shown.add(table);
    blocks.push(block);
    joins.push(...lines);
  }

  const others = matches.filter(({ table }) => !shown.has(table)).map(({ table }) => escapeText(table.sqlName));
  room += namesRoom - 'also matching:  (+99999 more)\n'.length;
  const named = others.filter((name) => (room -= name.length + 1) >= 0);
  const more = others.length - named.length;
  const rest = others.length > 0 ? [`also matching: ${named.join(' ')}${more > 0 ? ` (+${more} more)` : ''}`] : [];
  return {
    context: [...blocks, ...joins, ...rest, footer].join('\n'),
    tables: [...shown].map((table) => table.sqlName),
    matched_tables: matches.length,
    truncated: more > 0,
  };
}

function candidatesFor(index: SchemaIndex, matches: readonly Match[]): Set<TableDetail> {
  const covered = new Set<string>();
  const bestForAWord = matches.filter((match) => covered.size < match.terms.reduce((set, term) => set.add(term), covered).size);
  const strong = matches.filter((match, rank) => rank < ALWAYS_SHOWN || match.score >= matches[0]!.score * WEAK_SHARE);
  const chosen = new Set<TableDetail>();
  [...bestForAWord, ...strong].slice(0, MOST_CANDIDATES).forEach(({ table }, rank) => {
    const bridge = rank > 0 && rank < BRIDGED_MATCHES && !chosen.has(table) ? index.bridge(table, chosen) : [];
    for (const member of [table, ...bridge]) chosen.add(member);
  });
  // What the best match refers to is often where the names behind its ids are.
  for (const { from, to } of index.joinsOf(matches[0]!.table)) if (from === matches[0]!.table) chosen.add(to);
  return chosen;
}

function mainTables(index: SchemaIndex): TableDetail[] {
  return index.tables.toSorted(
    (a, b) => index.joinsOf(b).length - index.joinsOf(a).length || (b.rowCount ?? 0) - (a.rowCount ?? 0),
  );
}

const tableTexts = new WeakMap<TableDetail, { heading: string; columns: string[]; whole: string }>();

/** A table too wide for `maxChars` keeps its keys and the columns that the question hit. */
function tableBlock(table: TableDetail, { dialect }: Server, terms: ReadonlySet<string>, maxChars: number): string {
  if (!tableTexts.has(table)) {
    const heading = row([tableHeading(table, 160)]);
    const columns = table.columns.map((column) =>
      escapeText(columnText(table, column, dialect, 12) + (column.comment ? ` /*${clip(column.comment, 80)}*/` : '')),
    );
    tableTexts.set(table, { heading, columns, whole: `${heading}\n ${columns.join(', ')}` });
  }
  const { heading, columns, whole } = tableTexts.get(table)!;
  if (whole.length <= maxChars) return whole;

  const keys = new Set([...table.indexes.filter((index) => index.primary), ...table.foreignKeys].flatMap((key) => key.columns));
  const weights = table.columns.map(
    ({ name, comment }) => Number(keys.has(name)) + Number(termsOf(`${name} ${comment ?? ''}`).some((term) => terms.has(term))),
  );
  let room = maxChars - heading.length - '\n , +9999 more\n'.length;
  const ranked = [...columns.keys()].sort((a, b) => weights[b]! - weights[a]!);
  const kept = new Set(ranked.filter((index, place) => (room -= columns[index]!.length + 2) >= 0 || place < 3));
  const texts = columns.filter((_, index) => kept.has(index));
  return `${heading}\n ${texts.join(', ')}${kept.size < columns.length ? `, +${columns.length - kept.size} more` : ''}`;
}

function joinLine({ from, to, key }: Join, { dialect }: Server): string {
  const side = (table: TableDetail, column = '') => `${table.sqlName}.${dialect.displayName(column)}`;
  const pairs = key.columns.map((column, place) => `${side(from, column)} = ${side(to, key.targetColumns[place])}`);
  return escapeText(`join ${pairs.join(' AND ')}`);
}
