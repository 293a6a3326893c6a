import { words } from './words';

/** The servers' own settings that hold a credential. */
export const SECRET_SETTINGS = words('primary_conninfo ssl_passphrase_command report_password file_key_management_filekey');

const HIDDEN = '***';
// The closing quote is optional, because servers cut long statements short.
const QUOTED = String.raw`(?:E?'(?:[^'\\]|\\[^]|'')*'?|"(?:[^"\\]|\\[^])*"?|\$(\w{0,63})\$[^]*?(?:\$\2\$|$))`;
const SECRET_KEY = String.raw`(?:password|passwd|pwd|secret|token|credentials?|(?:access|secret|api|private|account)[._-]?key)`;

const IN_URL: [RegExp, string] = [/(:\/\/[^\s:/@'"]{0,128}:)[^\s'"]{1,512}@/g, `$1${HIDDEN}@`];

const RULES: readonly [RegExp, string][] = [
  IN_URL,
  [
    new RegExp(
      String.raw`(\b(?:identified\s+(?:(?:with|via)\s+\S{1,64}\s+)?(?:by|as|using)(?:\s+password)?|password)\s*\(?\s{0,8})${QUOTED}`,
      'gi',
    ),
    `$1'${HIDDEN}'`,
  ],
  [new RegExp(String.raw`(\bset\s+password\s+for\s+\S{1,300}\s*=\s*)${QUOTED}`, 'gi'), `$1'${HIDDEN}'`],
  [new RegExp(String.raw`(${SECRET_KEY}["'\x60]?\s*(?:=>|=|:)\s*)${QUOTED}`, 'gi'), `$1'${HIDDEN}'`],
  [new RegExp(String.raw`(${SECRET_KEY}=)[^\s'"&;]+`, 'gi'), `$1${HIDDEN}`],
];

const MAY_HOLD_SECRET = new RegExp(`://|identified|${SECRET_KEY}`, 'i');

/** Hides credentials in SQL, connection strings and messages: by their shape, and the `known` ones wherever they stand. */
export function withoutSecrets(text: string, known: Iterable<string> = []): string {
  let clean = text;
  // The longest go first, so that one which holds another is hidden whole.
  for (const secret of [...known].sort((a, b) => b.length - a.length)) clean = clean.replaceAll(secret, HIDDEN);
  return MAY_HOLD_SECRET.test(clean) ? RULES.reduce((rest, [shape, hidden]) => rest.replace(shape, hidden), clean) : clean;
}

const CONNECTS = /\b(?:host|hostaddr|dbname|server|dsn)=/i;
/** Inside a string of SQL, a value's own quotes are doubled. */
const IN_CONNECTION_STRING = /(\b(?:password|pwd)=)(?:''.{0,512}?''|[^\s'";,]+)/gi;

/** For code, where a password is taken for one only in a URL or a connection string. */
export function withoutConnectionPasswords(code: string): string {
  const inStrings = (line: string) => (CONNECTS.test(line) ? line.replace(IN_CONNECTION_STRING, `$1${HIDDEN}`) : line);
  return MAY_HOLD_SECRET.test(code) ? code.replace(...IN_URL).replace(/.+/g, inStrings) : code;
}

const REDIS_CREDENTIALS = new RegExp(
  String.raw`^(\s*(?:auth|(?:hello|migrate)\b.*?\sauth2?|acl\s+setuser\s+\S+` +
    String.raw`|config\s+set\b.*?\s\S{0,30}(?:pass|auth))[ \t]+).*`,
  'i',
);

/** Redis takes a password as a bare word, which only its place in the command tells from any other. */
export const withoutRedisCredentials = (command: string) => command.replace(REDIS_CREDENTIALS, `$1${HIDDEN}`);
