import type { Domain } from '../child';
import { getSchemaContext } from './get-schema-context';
import { getTableContext } from './get-table-context';
import { getTableSize } from './get-table-size';
import { listCatalogs } from './list-catalogs';
import { listConnections } from './list-connections';
import { listDatabases } from './list-databases';
import { listTables } from './list-tables';
import { scanKeys } from './scan-keys';

export const catalogDomain: Domain = {
  name: 'db_catalog',
  title: 'Database Catalog',
  summary: 'Database schemas; start with get_schema_context. Any db_ tool without child_tool gives its arguments.',
  icon: 'library',
  children: [listCatalogs, listDatabases, listTables, getTableContext, getTableSize, listConnections, getSchemaContext, scanKeys],
};
