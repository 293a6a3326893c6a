import { SHOP } from './shop';
import { dorisFailure } from './statements';
import { recordsOf, resolveTable } from './tables';

/** Catalogs, databases and tables, all derived from the tables that the stand-in holds. */
export function addMetadata(doris) {
  for (const [name, table] of Object.entries(SHOP)) doris.table(name, table);
  const visible = (session, catalog) =>
    [...doris.tables]
      .map(([key, table]) => ({ ...table, path: key.split('.') }))
      .filter(({ path }) => path[0] === catalog && (session.user !== 'reader' || /^(shop|information_schema)$/.test(path[1])));
  const own = (session, catalog) => visible(session, catalog).filter(({ path }) => path[1] !== 'information_schema');
  const catalogs = () => [
    ...new Set([...doris.tables.keys()].filter((key) => key.includes('.')).map((key) => key.split('.')[0])),
  ];
  const knownCatalog = (name) => {
    if (!catalogs().includes(name)) throw dorisFailure(`Unknown catalog '${name}'`);
    return name;
  };
  function inDatabase(session, written) {
    const [database, catalog = session.catalog] = written.split('.').reverse();
    const tables = visible(session, knownCatalog(catalog)).filter(({ path }) => path[1] === database);
    if (tables.length > 0) return { catalog, database, tables };
    if (session.user === 'reader') throw dorisFailure(`Access denied for user 'reader' to database '${database}'`);
    throw dorisFailure(`Unknown database '${database}'`);
  }

  doris.on(
    /^SWITCH (.+)$/i,
    ([, name], session) => void Object.assign(session, { catalog: knownCatalog(name), database: undefined }),
  );
  doris.on(/^USE (.+)$/i, ([, name], session) => {
    const { catalog, database } = inDatabase(session, name);
    Object.assign(session, { catalog, database });
  });
  doris.on(/^SHOW CATALOGS$/i, (_, session) =>
    recordsOf(
      catalogs().map((name, index) => ({
        CatalogId: index,
        CatalogName: name,
        Type: name === 'internal' ? name : 'hms',
        ...(doris.atLeast('2.1.0') && { IsCurrent: name === session.catalog ? 'Yes' : 'No' }),
      })),
    ),
  );
  doris.on(/^SHOW DATABASES(?: FROM (.+))?$/i, ([, catalog], session) => ({
    columns: ['Database'],
    rows: [...new Set(visible(session, knownCatalog(catalog ?? session.catalog)).map(({ path }) => path[1]))].map((name) => [
      name,
    ]),
  }));
  doris.on(/^SHOW (FULL )?TABLES(?: FROM (.+))?$/i, ([, full, from], session) => {
    const { database, tables } = inDatabase(session, from ?? session.database);
    const width = full ? 4 : 1;
    return {
      columns: [`Tables_in_${database}`, 'Table_type', 'Storage_format', 'Inverted_index_storage_format'].slice(0, width),
      rows: tables.map(({ path, type }) =>
        [path[2], type ?? 'BASE TABLE', type ? 'NONE' : 'V2', type ? 'NONE' : 'V1'].slice(0, width),
      ),
    };
  });
  addTableListings(doris);

  const view = (columns, rowsOf) => (catalog) => (session) => ({
    columns: `TABLE_CATALOG TABLE_SCHEMA TABLE_NAME ${columns}`.split(' '),
    rows: own(session, catalog).flatMap((table) => rowsOf(table).map((row) => [...table.path, ...row])),
  });
  const views = {
    tables: view('TABLE_TYPE ENGINE TABLE_ROWS DATA_LENGTH INDEX_LENGTH CREATE_TIME UPDATE_TIME TABLE_COMMENT', (table) => [
      [
        table.type ?? 'BASE TABLE',
        'Doris',
        table.rows?.length,
        table.rows?.length * 40,
        0,
        '2025-01-01 08:00:00',
        null,
        table.comment ?? 'OLAP',
      ],
    ]),
    columns: view('COLUMN_NAME ORDINAL_POSITION DATA_TYPE COLUMN_TYPE IS_NULLABLE COLUMN_COMMENT', ({ columns = [] }) =>
      columns
        .map(described)
        .map(({ Field, Type, Null, Comment }, index) => [Field, index + 1, Type.split('(')[0], Type, Null, Comment]),
    ),
    partitions: view(
      'PARTITION_NAME PARTITION_ORDINAL_POSITION TABLE_ROWS DATA_LENGTH INDEX_LENGTH',
      ({ path, partitions = [] }) =>
        doris.atLeast('2.1.7') && path[0] === 'internal' ? partitions.map((name) => [name, 0, 250, 10_240, 0]) : [],
    ),
  };
  for (const catalog of catalogs()) {
    for (const [name, content] of Object.entries(views)) doris.table(`${catalog}.information_schema.${name}`, content(catalog));
  }
  if (doris.atLeast('2.1.0')) {
    doris.table('mv_infos()', (session, call) => ({
      columns: ['Name'],
      rows: own(session, 'internal').flatMap(({ path, materialized }) =>
        materialized && call.includes(path[1]) ? [[path[2]]] : [],
      ),
    }));
  }
}

function described(column, index) {
  const [Field, sent = 'text', Type = sent.toLowerCase(), Comment = ''] = [column].flat();
  return {
    Field,
    Type,
    Null: index === 0 ? 'NO' : 'YES',
    Key: index === 0 ? 'YES' : 'NO',
    Default: null,
    Extra: 'NONE',
    Comment,
  };
}

function addTableListings(doris) {
  const about = (pattern, answer) => doris.on(pattern, ([, name], session) => answer(resolveTable(doris, session, name)));
  about(/^SHOW (?:FULL )?COLUMNS FROM (\S+)$/i, ({ columns }) => recordsOf(columns.map(described)));
  about(/^DESC(?:RIBE)? (\S+)(?: ALL)?$/i, ({ columns }) =>
    recordsOf(columns.map(described), ['Field', 'Type', 'Null', 'Key', 'Default', 'Extra']),
  );
  about(/^SHOW INDEX FROM (\S+)$/i, ({ name, indexes = [] }) => ({
    columns: ['Table', 'Non_unique', 'Key_name', 'Column_name', 'Index_type', 'Properties'],
    rows: indexes.map((index) => [name, '', ...index]),
  }));
  about(/^SHOW CREATE TABLE (\S+)$/i, ({ name, columns, clauses = '' }) => {
    const list = columns.map(described).map(({ Field, Type, Comment }) => `  \`${Field}\` ${Type} NULL COMMENT '${Comment}'`);
    return recordsOf([
      { Table: name, 'Create Table': `CREATE TABLE \`${name}\` (\n${list.join(',\n')}\n) ENGINE=OLAP\n${clauses};` },
    ]);
  });
  about(/^SHOW PARTITIONS FROM (\S+)$/i, ({ key, name, partitions = [name] }) =>
    recordsOf(
      partitions.map((partition) =>
        key.startsWith('internal.')
          ? {
              PartitionName: partition,
              VisibleVersionTime: '2025-02-01 08:00:00',
              State: 'NORMAL',
              Buckets: 8,
              DataSize: '10.000 KB',
            }
          : { Partition: partition },
      ),
    ),
  );
}
