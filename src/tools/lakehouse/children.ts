import type { Child } from '../child';
import { inspectExternalCatalog } from './inspect-external-catalog';
import { inspectLakehouseTable } from './inspect-lakehouse-table';
import { inspectVariantColumn } from './inspect-variant-column';

export const CHILDREN: readonly Child[] = [inspectExternalCatalog, inspectLakehouseTable, inspectVariantColumn];
