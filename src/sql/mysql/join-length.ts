import { syntaxError } from '../refusal';
import { isSymbol, type Token } from './tokens';

/** Far above the servers' own limit of 61 tables, since an index hint can say JOIN too. */
const MOST_JOINS = 500;

/** MySQL recurses through a join before it counts its tables, and some thousands of them crash the server. */
export function admitJoins(text: string, tokens: readonly Token[]): void {
  const open: { joinsBefore: number; subquery: boolean }[] = [];
  let joins = 0;
  for (const token of tokens) {
    if (isSymbol(token, '(')) open.push({ joinsBefore: joins, subquery: false });
    else if (isSymbol(token, ')')) {
      const closed = open.pop();
      if (closed?.subquery) joins = closed.joinsBefore;
    } else if (token.type !== 'word') continue;
    else if (token.value === 'select') {
      joins = 0;
      if (open.length > 0) open.at(-1)!.subquery = true;
    } else if ((token.value === 'join' || token.value === 'straight_join') && ++joins > MOST_JOINS) {
      throw syntaxError(text, token.start, 'A join can hold at most 61 tables');
    }
  }
}
