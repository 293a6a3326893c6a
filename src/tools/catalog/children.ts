import type { Child } from '../child';
import { getSchemaContext } from './get-schema-context';
import { getTableContext } from './get-table-context';
import { getTableSize } from './get-table-size';
import { listCatalogs } from './list-catalogs';
import { listConnections } from './list-connections';
import { listDatabases } from './list-databases';
import { listTables } from './list-tables';
import { scanKeys } from './scan-keys';

export const CHILDREN: readonly Child[] = [
  listCatalogs,
  listDatabases,
  listTables,
  getTableContext,
  getTableSize,
  listConnections,
  getSchemaContext,
  scanKeys,
];
