import type { RawStmt } from 'libpg-query';
import { offsetOfByte } from './parser';

/**
 * Gives the text of a query that returns at most `limit` rows, or nothing where only a row-limited portal can do that.
 * A LIMIT in the text lets the planner pick top-N sorts and parallel plans; a portal or a wrapping subquery does not.
 */
export function withRowLimit(text: string, statement: RawStmt, limit: number): string | undefined {
  if (!statement.stmt || !('SelectStmt' in statement.stmt)) return undefined;
  const { limitCount, limitOption } = statement.stmt.SelectStmt;
  if (!limitCount) {
    const end = statement.stmt_len ? offsetOfByte(text, (statement.stmt_location ?? 0) + statement.stmt_len) : text.length;
    return `${text.slice(0, end)}\nLIMIT ${limit}`;
  }
  if (!('A_Const' in limitCount) || limitOption === 'LIMIT_OPTION_WITH_TIES') return undefined;
  const { ival, location } = limitCount.A_Const;
  if (ival && (ival.ival ?? 0) <= limit) return text;
  const start = offsetOfByte(text, location);
  const [written] = /^(\d+|all|null)(?![\w.])/i.exec(text.slice(start, start + 24)) ?? [];
  return written && text.slice(0, start) + String(limit).padEnd(written.length) + text.slice(start + written.length);
}
