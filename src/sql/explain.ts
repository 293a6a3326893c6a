import { ARGUMENT_INVALID } from '../errors/reasons/calls';
import { SluiceError } from '../errors/sluice-error';
import { seal } from './seal';
import type { CheckedStatement } from './statement';

/** Puts one of our own EXPLAIN prefixes before a checked query. Planning can call functions, so their checks carry over. */
export function explained(statement: CheckedStatement, prefix: `${'EXPLAIN' | 'ANALYZE'}${string}`): CheckedStatement {
  if (statement.kind !== 'query') {
    throw new SluiceError(ARGUMENT_INVALID, 'Only a query has a plan.', { hint: 'Send the SELECT itself, without EXPLAIN.' });
  }
  const offset = statement.offset + prefix.length + 1;
  return seal({ ...statement, text: `${prefix} ${statement.text}`, offset, kind: 'explain', rowLimited: false });
}
