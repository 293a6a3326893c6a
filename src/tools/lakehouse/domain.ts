import type { Domain } from '../child';
import { inspectExternalCatalog } from './inspect-external-catalog';

export const lakehouseDomain: Domain = {
  name: 'db_lakehouse',
  title: 'Database Lakehouse',
  summary: 'External and JSON data.',
  icon: 'cloud',
  children: [inspectExternalCatalog],
};
