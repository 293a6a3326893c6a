import type { MysqlDialect } from '../../sql/mysql/dialect';
import { tokenize } from '../../sql/mysql/lexer';
import { rewrite, type Edit } from '../../sql/mysql/rewrite';
import type { CheckedStatement, Scalar } from '../../sql/statement';
import type { Server, Step } from '../session';
import type { Command } from './exchange';
import { isMysqlBefore } from './versions';

/** Hexadecimal digits cannot end a literal, whatever the connection's `sql_mode` or character set. */
function literal(value: Scalar): string {
  if (typeof value === 'string') return `_utf8mb4 X'${Buffer.from(value).toString('hex')}'`;
  return String(value).toUpperCase();
}

/**
 * Values are bound with PREPARE and EXECUTE ... USING. Unlike the binary protocol, that needs no answer before it can go on,
 * and its rows come back as the server's own text. A PREPARE that fails drops the earlier statement of its name.
 */
export function commandsFor({ statement, limits, onlyIf }: Step, server: Server): Command[] {
  const mistypes = !statement.values.every(isText) && isMysqlBefore(server, '8.0.22');
  const { text, values } = mistypes ? withOnlyTextBound(statement, server.dialect as MysqlDialect) : statement;
  if (values.length === 0 && !onlyIf) return [{ text, limits }];
  const variables = values.map((_, index) => `@sluice_${index}`);
  const prepared = onlyIf ? `IF(${onlyIf.variable}, ${literal(text)}, ${literal(onlyIf.otherwise)})` : literal(text);
  const assignments = values.map((value, index) => `, ${variables[index]} = ${literal(value)}`);
  return [
    { text: `SET @sluice_text = ${prepared}${assignments.join('')}` },
    { text: 'PREPARE sluice FROM @sluice_text' },
    { text: `EXECUTE sluice${values.length > 0 ? ` USING ${variables.join(', ')}` : ''}`, limits },
    { text: `SET ${['@sluice_text', ...variables].map((variable) => `${variable} = NULL`).join(', ')}` },
  ];
}

const isText = (value: Scalar | undefined) => typeof value === 'string';

/** An older MySQL types a bound number or NULL as bytes, so that `COALESCE(?, 7)` would come back as 0x37. */
function withOnlyTextBound({ text, values }: CheckedStatement, { rules }: MysqlDialect) {
  const tokens = tokenize(text, rules);
  const edits = tokens
    .filter(({ type }) => type === 'placeholder')
    .flatMap((token, index): Edit[] => {
      const value = values[index];
      return isText(value) ? [] : [[token, value === null ? ' NULL ' : ` ${Number(value)} `]];
    });
  return { text: rewrite(text, tokens, edits), values: values.filter(isText) };
}
