import type { Child } from '../child';
import { compareQueries } from './compare-queries';
import { diagnoseQueryPerformance } from './diagnose-query-performance';
import { executeAdbcQuery } from './execute-adbc-query';
import { executeQuery } from './execute-query';
import { executeRedisCommand } from './execute-redis-command';
import { explainQuery } from './explain-query';
import { getAdbcConnectionInfo } from './get-adbc-connection-info';
import { getQueryProfile } from './get-query-profile';
import { getResultPage } from './get-result-page';
import { listSlowQueries } from './list-slow-queries';

export const CHILDREN: readonly Child[] = [
  executeQuery,
  explainQuery,
  getQueryProfile,
  diagnoseQueryPerformance,
  listSlowQueries,
  getAdbcConnectionInfo,
  executeAdbcQuery,
  compareQueries,
  executeRedisCommand,
  getResultPage,
];
