import { splitQualified, type TableDetail } from '../../engines/catalog';
import type { SchemaIndex } from '../../runtime/schema/schema-index';
import { words } from '../../sql/words';

export interface Reference {
  table: TableDetail;
  /** What the statement calls it: its alias, or its name as written. */
  alias: string;
  /** The offset just past it. */
  end: number;
}

export const NAME = '(?:"[^"]+"|`[^`]+`|[\\p{L}_][\\p{L}\\p{N}_$]*)';
const NOT_AN_ALIAS = words(`
  cross except fetch for force full group having ignore inner intersect join left limit natural offset on order right set
  straight_join tablesample union use using values where window from select
`);
const TOKEN = new RegExp(`'[^']*'|--.*|/\\*[^]*?\\*/|${NAME}(?:\\.${NAME})?|\\S`, 'gu');

export const sameName = (a: string, b: string) => a.replace(/["`]/g, '').toLowerCase() === b.replace(/["`]/g, '').toLowerCase();

export function tableNamed(index: SchemaIndex, written: string): TableDetail | undefined {
  const { owner, name = '' } = splitQualified(written) ?? {};
  const lower = name.toLowerCase();
  const found = index.tables.filter(
    (table) => table.name.toLowerCase() === lower && sameName(owner ?? '', owner ? (table.schema ?? table.database) : ''),
  );
  return found.find((table) => table.sqlName === written) ?? found.find((table) => sameName(table.sqlName, written)) ?? found[0];
}

/** The tables that a half-written statement names. No parser takes such text, so this goes by the words around them. */
export function referencesIn(statement: string, index: SchemaIndex): Reference[] {
  const tokens = [...statement.matchAll(TOKEN)].filter(([text]) => !/^(--|\/\*)/.test(text));
  const word = (place: number) => tokens[place]?.[0].toLowerCase() ?? '';
  let listsTables = false;
  return tokens.flatMap(([written], place) => {
    if (/^(from|select|where|group|order|set)$/.test(word(place))) listsTables = word(place) === 'from';
    const introduced = /^(from|join|update|into)$/.test(word(place - 1)) || (listsTables && word(place - 1) === ',');
    const table = introduced ? tableNamed(index, written) : undefined;
    if (!table) return [];
    const next = place + (word(place + 1) === 'as' ? 2 : 1);
    const aliased = new RegExp(`^${NAME}$`, 'u').test(word(next)) && !NOT_AN_ALIAS.has(word(next));
    const last = tokens[aliased ? next : place]!;
    return { table, alias: last[0], end: last.index + last[0].length };
  });
}
