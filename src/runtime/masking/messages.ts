import { RefusedText } from '../../engines/postgres/errors';
import { OBJECT_NOT_FOUND, PERMISSION_DENIED, SYNTAX_ERROR } from '../../errors/reasons/calls';
import { hasReason, SluiceError } from '../../errors/sluice-error';
import { MASKED } from './rules';

/** The MySQL family's complaints about a statement's form, and those that name only a column or a constraint. */
const MYSQL_FORM_ERRORS = new RegExp(
  '^(1048|1050|1091|1136|1264|1364|1406|145[12]|3819|4025' +
    '|105[256]|106[06]|111[16]|1140|1191|122[12]|1235|124[178]|1267|1271|1318|1353|158[23]|3065)$',
);

/** Whether the server may have raised this while it read rows, and so may quote one. */
export function mayQuoteRows(error: unknown, postgres: boolean): error is SluiceError {
  if (!(error instanceof SluiceError) || error.details.server_code === undefined) return false;
  const { server_code, position } = error.details;
  if (error.reason === PERMISSION_DENIED || error instanceof RefusedText) return false;
  // PostgreSQL also says "does not exist" of a value that is cast to a name, but then points at no place in the text.
  if (postgres) return position === undefined || server_code === '42601';
  return !hasReason(error, OBJECT_NOT_FOUND, SYNTAX_ERROR) && !MYSQL_FORM_ERRORS.test(server_code);
}

/** A value can hold quotes of its own, so everything goes from the first place where one could start. */
export function withoutValues({ reason, message, details }: SluiceError): SluiceError {
  const { server_code } = details;
  // A broken constraint is named first, and PostgreSQL quotes the row only in the detail after it.
  if (server_code?.startsWith('23') && server_code.length === 5)
    return new SluiceError(reason, message.replace(/ \([^]*/, ` (${MASKED})`), { server_code });
  if (server_code === '1062')
    return new SluiceError(reason, message.replace(/'[^]*'(?= for key '[^']*'$)|'[^]*/, MASKED), { server_code });
  const raisedByUser = /^(P0...|1644)$/.test(server_code ?? '');
  const head = raisedByUser ? 'A function raised an error:' : /^[^"'`«„“:([\d]*:?/.exec(message)![0].trimEnd();
  if (head === message) return new SluiceError(reason, message, { server_code });
  return new SluiceError(reason, `${head} ${MASKED}`, {
    server_code,
    hint: 'The rest of the message could quote a masked value.',
  });
}

/** PostgreSQL quotes the token at which a text stopped being JSON, without the key before it. */
export const quotesBrokenJson = ({ details, message }: SluiceError) =>
  details.server_code === '22P02' && /\bjson\b/i.test(message);
