import { clip } from '../../plan/wording';
import { foreignStatement } from '../../runtime/masking/cell-by-cell';
import { MASKED } from '../../runtime/masking/rules';
import { withoutStrings } from '../../sql/doris/without-strings';
import { withoutSecrets } from '../../sql/secrets';
import type { Context } from '../child';
import { textOf, type Row } from './records';

const LONGEST_TEXT = 500;
const QUOTED_ROW = /(?<=entry ').*(?=' for key)|(?<=entry '|src line:? ?\[).*|(?<=(?:value:?|Query:) ').*/gis;

/** A server's message or setting: without secrets or the row that it quotes, and only then cut short. */
export function foreignText({ database }: Context, value: unknown): string | null {
  const text = textOf(value);
  if (text === null) return null;
  const clean = withoutSecrets(text, database.connection.secrets).slice(0, LONGEST_TEXT * 2);
  return clip(database.masking.rules ? clean.replace(QUOTED_ROW, MASKED) : clean, LONGEST_TEXT);
}

/** Other people's SQL, which an agent sees without its values. */
export function foreignSql(context: Context, value: unknown): string | null {
  const text = textOf(value);
  if (text === null || !context.database.masking.rules) return foreignText(context, text);
  return clip(withoutValues(context, text), LONGEST_TEXT);
}

/** Doris has comments and strings that MySQL lacks, so there its own lexer goes first. */
export function withoutValues({ database }: Context, statement: string): string {
  return foreignStatement(database, database.server.engine === 'doris' ? withoutStrings(statement) : statement);
}

/** A server's row passed through, where any cell may hold such text. */
export function cleaned(context: Context, row: Row): Row {
  const clean = (name: string, value: Row[string]) =>
    typeof value !== 'string' || value === ''
      ? value
      : (/^(sql|info|stmt|statement)$/.test(name) ? foreignSql : foreignText)(context, value);
  return Object.fromEntries(Object.entries(row).map(([name, value]) => [name, clean(name, value)]));
}
