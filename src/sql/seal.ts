import type { CheckedStatement, StatementFields } from './statement';

type Required = 'text' | 'values' | 'dialect';

export function seal(fields: Pick<StatementFields, Required> & Partial<StatementFields>): CheckedStatement {
  const statement: StatementFields = { offset: 0, kind: 'query', rowLimited: false, reusable: false, calls: [], ...fields };
  return statement as CheckedStatement;
}
