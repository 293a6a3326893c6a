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
export function commandsFor({ statement: { text, values }, limits }: Step): Command[] {
  if (values.length === 0) return [{ text, limits }];
  const variables = values.map((_, index) => `@sluice_${index}`);
  const assignments = values.map((value, index) => `${variables[index]} = ${literal(value)}`);
  return [
    { text: `SET @sluice_text = ${literal(text)}, ${assignments.join(', ')}` },
    { text: 'PREPARE sluice FROM @sluice_text' },
    { text: `EXECUTE sluice USING ${variables.join(', ')}`, limits },
    { text: `SET @sluice_text = NULL, ${variables.map((variable) => `${variable} = NULL`).join(', ')}` },
  ];
}
