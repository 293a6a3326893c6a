import type { Scalar } from '../../sql/statement';
import type { Step } from '../session';
import type { Command } from './exchange';

/** Hexadecimal digits cannot end a literal, whatever the connection's `sql_mode` or character set. */
function literal(value: Scalar): string {
  if (typeof value === 'string') return `_utf8mb4 X'${Buffer.from(value).toString('hex')}'`;
  return String(value).toUpperCase();
}

/**
 * Values are bound with PREPARE and EXECUTE ... USING. Unlike the binary protocol, that needs no answer before it can go on,
 * and its rows come back as the server's own text. A PREPARE that fails drops the earlier statement of its name.
 */
export function commandsFor({ statement: { text, values }, limits, onlyIf }: Step): Command[] {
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
