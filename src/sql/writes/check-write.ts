import type { PostgresDialect } from '../postgres/dialect';
import { seal } from '../seal';
import type { CheckedStatement, CheckOptions, Dialect } from '../statement';
import { checkMysqlWrite } from './mysql-verdict';
import { checkPostgresWrite } from './postgres-verdict';
import { asWriteRefusal } from './refusal';

/** The verdict on a caller's write, or the refusal. */
export function checkWrite(dialect: Dialect, source: string, options: CheckOptions & { greenplum?: boolean }): CheckedStatement {
  try {
    return 'parser' in dialect
      ? checkPostgresWrite(dialect as PostgresDialect, source, options, options.greenplum === true)
      : checkMysqlWrite(dialect, source, options);
  } catch (error) {
    throw asWriteRefusal(error);
  }
}

/** A read that the server's catalog refuses exactly if it would refuse one of the write's function calls. */
export function callsOf({ calls, source, dialect }: CheckedStatement): CheckedStatement {
  return seal({ text: 'SELECT 1', values: [], calls, source, dialect });
}
