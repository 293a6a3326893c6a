import * as z from 'zod';
import type { Notes } from '../child';
import { renderRows, rowsSchema } from '../rows';
import { escapeText } from '../text/escape';

/** Rows, the SQL that gave them, and the facts of how they were found. */
export const foundSchema = rowsSchema.extend({ sql: z.string() }).loose();

export function renderFound(found: z.output<typeof foundSchema>, metadata: Notes['metadata']): string {
  const { columns, rows, row_count, truncated, sql, settings, ...facts } = found;
  const said = Object.entries({ ...facts, ...(settings as object) }).flatMap(([name, value]) =>
    value ? `${name}=${value}` : [],
  );
  // A vector would cost thousands of tokens to repeat.
  const short = sql.replace(/'([[{](?:[-+.:\de]+,){3})[-+.,:\de]{100,}/g, "'$1…");
  const notes = [...(said.length > 0 ? [said.join(', ')] : []), ...short.split(';\n').map((each) => `SQL: ${each}`)];
  return [renderRows(found, metadata), ...notes.map((note) => `# ${escapeText(note)}`)].join('\n');
}
