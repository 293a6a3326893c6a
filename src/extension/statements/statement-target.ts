import type { Scope } from '../../engines/catalog';
import type { Parameters } from '../../sql/statement';

/** A statement and where it runs, as commands pass it between the editor, chat and the Activity view. */
export interface StatementTarget extends Scope {
  readonly connection?: string;
  readonly sql: string;
  readonly parameters?: Parameters;
}
