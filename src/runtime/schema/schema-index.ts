import MiniSearch from 'minisearch';
import type { ForeignKey, TableDetail } from '../../engines/catalog';
import { questionTerms, termsOf } from './terms';

export interface Join {
  from: TableDetail;
  to: TableDetail;
  key: ForeignKey;
}

export interface Match {
  table: TableDetail;
  score: number;
  /** The indexed words that the question hit. */
  terms: string[];
}

const FIELDS: Readonly<Record<string, { boost: number; text(table: TableDetail): string }>> = {
  name: { boost: 8, text: (table) => table.name },
  comment: { boost: 3, text: (table) => table.comment ?? '' },
  columns: { boost: 2, text: (table) => table.columns.map((column) => column.name).join(' ') },
  notes: { boost: 1, text: (table) => table.columns.flatMap((column) => [column.comment, column.enumValues]).join(' ') },
};

const LONGEST_PATH = 3;

/** The tables of one scope, searchable by their words and linked by their foreign keys. */
export class SchemaIndex {
  private readonly byId: ReadonlyMap<string, TableDetail>;
  private readonly joins = new Map<TableDetail, Join[]>();
  private readonly names = new Map<TableDetail, string[]>();
  private readonly words = new MiniSearch<TableDetail>({
    fields: Object.keys(FIELDS),
    extractField: (table, field) => FIELDS[field]?.text(table) ?? table.id,
    tokenize: termsOf,
    processTerm: (term) => term,
  });

  private constructor(readonly tables: readonly TableDetail[]) {
    this.byId = new Map(tables.map((table) => [table.id, table]));
    for (const table of tables) this.joins.set(table, []);
    for (const from of tables) {
      for (const key of from.foreignKeys) {
        const to = this.byId.get(key.targetId);
        if (to) for (const end of new Set([from, to])) this.joins.get(end)!.push({ from, to, key });
      }
    }
  }

  /** Built in slices, so that a large schema does not hold up the thread. */
  static async of(tables: readonly TableDetail[]): Promise<SchemaIndex> {
    const index = new SchemaIndex(tables);
    await index.words.addAllAsync(tables, { chunkSize: 200 });
    return index;
  }

  /** Best first. */
  search(question: string): Match[] {
    const asked = questionTerms(question);
    const found = this.words.search(asked.join(' '), {
      tokenize: (text) => text.split(' '),
      boost: Object.fromEntries(Object.entries(FIELDS).map(([field, { boost }]) => [field, boost])),
      prefix: (term) => term.length >= 4 || /^\p{Lo}$/u.test(term),
    });
    const matches = found.map(({ id, score, terms }) => {
      const table = this.byId.get(id)!;
      // A question that holds a table's whole name means that table more than its longer namesakes.
      const named = this.nameTerms(table).every((term) => asked.includes(term));
      return { table, terms, score: named ? score * 3 : score };
    });
    return matches.sort((a, b) => b.score - a.score);
  }

  private nameTerms(table: TableDetail): string[] {
    if (!this.names.has(table)) this.names.set(table, termsOf(table.name));
    return this.names.get(table)!;
  }

  joinsOf(table: TableDetail): readonly Join[] {
    return this.joins.get(table) ?? [];
  }

  /** The tables between `start` and the nearest of `targets`, along at most three foreign keys. */
  bridge(start: TableDetail, targets: ReadonlySet<TableDetail>): TableDetail[] {
    const paths = new Map<TableDetail, TableDetail[]>([[start, []]]);
    for (const [table, path] of paths) {
      for (const { from, to } of this.joinsOf(table)) {
        const next = from === table ? to : from;
        if (next !== start && targets.has(next)) return path;
        if (!paths.has(next) && path.length + 1 < LONGEST_PATH) paths.set(next, [...path, next]);
      }
    }
    return [];
  }
}
