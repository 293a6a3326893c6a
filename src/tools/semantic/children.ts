import type { Child } from '../child';
import { getSemanticContext } from './get-semantic-context';
import { getSemanticMappingStatus } from './get-semantic-mapping-status';
import { getSemanticModelSummary } from './get-semantic-model-summary';
import { listSemanticModels } from './list-semantic-models';
import {
  getMetricflowGroupBys,
  getMetricflowStatus,
  listMetricflowMetrics,
  listMetricflowModels,
  listMetricflowSavedQueries,
} from './metricflow/listings';
import { compileMetricflowQuery, executeMetricflowQuery, getMetricflowDimensionValues } from './metricflow/queries';

export const CHILDREN: readonly Child[] = [
  listSemanticModels,
  getSemanticModelSummary,
  getSemanticContext,
  getSemanticMappingStatus,
  listMetricflowModels,
  getMetricflowStatus,
  listMetricflowMetrics,
  getMetricflowGroupBys,
  listMetricflowSavedQueries,
  getMetricflowDimensionValues,
  compileMetricflowQuery,
  executeMetricflowQuery,
];
