import type { Domain } from '../child';
import { inspectExternalCatalog } from './inspect-external-catalog';
import { inspectLakehouseTable } from './inspect-lakehouse-table';
import { inspectVariantColumn } from './inspect-variant-column';

export const lakehouseDomain: Domain = {
  name: 'db_lakehouse',
  title: 'Database Lakehouse',
  summary: 'External and JSON data.',
  icon: 'cloud',
  children: [inspectExternalCatalog, inspectLakehouseTable, inspectVariantColumn],
};
