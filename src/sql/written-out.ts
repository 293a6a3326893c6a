import { ARGUMENT_INVALID } from '../errors/reasons/calls';
import { SluiceError } from '../errors/sluice-error';
import { quoteName as inBackticks, type MysqlDialect } from './mysql/dialect';
import { quoteName as inQuotes } from './postgres/dialect';
import type { Dialect, Scalar } from './statement';
import { buildStatement, type Sql } from './template';

/** A template as text with its values in it, which can be shown and run again. It has yet to pass the guard. */
export function writtenOut(dialect: Dialect, template: Sql): string {
  const built = dialect.build(template);
  if (built.values.length === 0) return built.text;
  const { rules } = dialect as Partial<MysqlDialect>;
  const placeValue = (value: Scalar) => {
    if (typeof value !== 'string') return String(value).toUpperCase();
    if (value.includes('\0')) throw new SluiceError(ARGUMENT_INVALID, 'A value holds a NUL character.');
    return `'${(rules?.backslashEscapes ? value.replaceAll('\\', '\\\\') : value).replaceAll("'", "''")}'`;
  };
  return buildStatement(template, { dialect: dialect.id, quoteName: rules ? inBackticks : inQuotes, placeValue }).text;
}
