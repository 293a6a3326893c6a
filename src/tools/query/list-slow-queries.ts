import { defineChild } from '../child';
import { dorisSlowQueries } from './slow-queries/doris';
import { mysqlSlowQueries } from './slow-queries/mysql';
import { postgresSlowQueries } from './slow-queries/postgres';
import { redisSlowQueries } from './slow-queries/redis';
import { slowQueries, slowQueryArguments } from './slow-queries/shape';

export const listSlowQueries = defineChild({
  name: 'list_slow_queries',
  title: 'Slow queries',
  description: 'The slowest statements that the server has recorded.',
  input: slowQueryArguments,
  output: slowQueries,
  variants: [postgresSlowQueries, mysqlSlowQueries, dorisSlowQueries, redisSlowQueries],
});
