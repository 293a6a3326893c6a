import { dorisDialect } from './doris/dialect';
import { mysqlDialect } from './mysql/dialect';
import { loadPostgresDialect } from './postgres/dialect';
import { redisDialect } from './redis/dialect';
import type { Dialect } from './statement';

/** Each engine's rules under its default settings, for judging text with no server at hand. */
export const DEFAULT_DIALECTS: Readonly<Record<string, () => Dialect | Promise<Dialect>>> = {
  postgres: loadPostgresDialect,
  cloudberry: loadPostgresDialect,
  mysql: () => mysqlDialect('mysql'),
  mariadb: () => mysqlDialect('mariadb'),
  doris: () => dorisDialect(),
  redis: () => redisDialect,
};
