import { INTERNAL_CATALOG, type Catalog, type Scope, type Table } from '../engines/catalog';
import type { RowSet } from '../engines/rows';
import type { Server } from '../engines/session';
import { DATABASE_NOT_ALLOWED } from '../errors/reasons/safety';
import { SluiceError } from '../errors/sluice-error';
import type { DatabaseName } from '../sql/named-databases';

/** Keeps an agent within a connection's `databases`. An entry is `database`, or on Doris `catalog.database`. */
export class Confinement {
  private readonly currentCatalog: string;
  private readonly open: ReadonlySet<string>;

  constructor(
    private readonly databases: readonly string[],
    private readonly server: Server,
  ) {
    this.currentCatalog = server.currentCatalog ?? INTERNAL_CATALOG;
    this.open = new Set(databases.map((name) => this.folded(name)));
  }

  allows(database: string, catalog = this.currentCatalog): boolean {
    const name = this.folded(database);
    return this.open.has(`${catalog}.${name}`) || (catalog === INTERNAL_CATALOG && this.open.has(name));
  }

  /** The refusal is the same whether or not the database exists. */
  admit(names: readonly DatabaseName[] | undefined, { catalog }: Scope): void {
    const outside = names?.find((name) => !this.allows(name.at(-1)!, name.at(-2) ?? catalog));
    if (names && !outside) return;
    const message = outside
      ? `The database ${outside.join('.')} is not open to agents on this connection.`
      : 'The statement is nested too deeply to tell which databases it names.';
    throw new SluiceError(DATABASE_NOT_ALLOWED, message, { hint: `Open to them: ${this.databases.join(', ') || 'none'}.` });
  }

  /** The server as the agent sees it: its catalog knows no other database, and its default is one of the list. */
  confine(): Server {
    const { server } = this;
    const { catalog } = server;
    const within = <Found extends Table>(tables: Found[]) => tables.filter((table) => this.allows(table.database, table.catalog));
    const confined: Catalog = {
      ...catalog,
      databases: async (reader) => (await catalog.databases(reader)).filter((name) => this.allows(name, reader.scope.catalog)),
      tables: async (...args) => within(await catalog.tables(...args)),
      candidates: async (...args) => within(await catalog.candidates(...args)),
    };
    const first = this.databases
      .map((name) => (server.engine === 'doris' ? name.replace(/^[^.]*\./, '') : name))
      .find((name) => this.allows(name));
    return {
      ...server,
      catalog: confined,
      database: server.database !== undefined && this.allows(server.database) ? server.database : first,
    };
  }

  /** Drops the rows of a listing, such as SHOW DATABASES, that are about another database. */
  filterListing(result: RowSet, { catalog }: Scope): void {
    const column = result.columns.findIndex(({ name }) => /^(database|db|dbname|table_schema)( \(.*\))?$/is.test(name));
    if (column < 0) return;
    const kept = result.rows.flatMap((row, index) => (!row[column] || this.allows(String(row[column]), catalog) ? index : []));
    result.cutCells = result.cutCells.flatMap((cut) => (kept.includes(cut.row) ? { ...cut, row: kept.indexOf(cut.row) } : []));
    result.rows = kept.map((index) => result.rows[index]!);
  }

  /** Wherever `information_schema` is a database, its name is the same in any letter case. */
  private folded(name: string): string {
    const { foldsDatabaseNames, catalog } = this.server;
    return foldsDatabaseNames || (!catalog.schemas && /^information_schema$/i.test(name)) ? name.toLowerCase() : name;
  }
}
