import { randomBytes } from 'node:crypto';
import { splitStatements } from './lexing';
import { checkRights, takeGrant } from './rights';

export const dorisFailure = (text) => new Error(`errCode = 2, detailMessage = ${text}`);

const WRITE =
  /^(?:WITH .*\) ?)?(?:INSERT|UPDATE|DELETE|CREATE|DROP|ALTER|TRUNCATE|GRANT|CALL|REFRESH|LOAD|EXPORT)\b| INTO OUTFILE /is;
const NOT_IN_DORIS = /^(?:START TRANSACTION READ|EXPLAIN (?:ANALYZE|FORMAT)\b|PREPARE )/i;

const syntaxError = (token, position) =>
  dorisFailure(`\nmismatched input '${token}' expecting {<EOF>, ';'}(line 1, pos ${position})\n`);

/** Runs every statement in the text, up to the first error, and gives the last one's result. */
export async function runText(doris, session, text) {
  const modern = doris.atLeast('4.0.0');
  const reading = { raw: !modern, backslashes: !(modern && /NO_BACKSLASH/.test(session.variables.sql_mode)) };
  const statements = splitStatements(text, reading);
  const stray = statements.flat().find((token) => /^[#'"`]$/.test(token));
  if (stray) throw syntaxError(stray, text.indexOf(stray));
  let result;
  for (const tokens of statements) {
    const statement = tokens
      .map((token) => (token[0] === '`' ? token.slice(1, -1).replaceAll('``', '`') : token))
      .join('')
      .trim();
    doris.statements.push(statement);
    Object.assign(session, { lastQueryId: session.queryId, text });
    session.queryId = `${randomBytes(8).toString('hex')}-${randomBytes(8).toString('hex')}`;
    const { enable_profile, session_context: context, sql_select_limit } = session.variables;
    const rowLimit = Number(sql_select_limit) < 2 ** 53 ? sql_select_limit : undefined;
    if (enable_profile === 'true' && /^SELECT /i.test(statement))
      doris.profiles.set(session.queryId, { statement, context, rowLimit, asked: 0 });
    result = await runStatement(doris, session, statement);
  }
  return result;
}

async function runStatement(doris, session, statement) {
  if (NOT_IN_DORIS.test(statement)) throw syntaxError(statement.split(' ')[1], statement.indexOf(' ') + 1);
  if (/^SHOW FRONTEND CONFIG/i.test(statement) && !doris.atLeast('2.1.0')) throw syntaxError('FRONTEND', 5);
  if (/VARIANT_TYPE\(/i.test(statement) && !doris.atLeast('3.1.0')) throw dorisFailure("Can not found function 'VARIANT_TYPE'");
  takeGrant(doris, session, statement);
  if (WRITE.test(statement)) return void doris.writes.push(statement);
  checkRights(doris, session, statement);
  const handler = doris.handlers.find(({ pattern }) => pattern.test(statement));
  if (!handler) throw unknownStatement(doris, statement);
  return typeof handler.answer === 'function' ? handler.answer(handler.pattern.exec(statement), session) : handler.answer;
}

export function unknownStatement(doris, statement) {
  doris.unknown.push(statement);
  return dorisFailure(`The stand-in has no answer to: ${statement}`);
}
