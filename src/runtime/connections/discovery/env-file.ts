import type { Variables } from '../../files/dotenv';
import { fromParts, fromUrl, type Found } from './found';

const SCHEME_WORDS: readonly [RegExp, string][] = [
  [/doris|^9030$/i, 'doris'],
  [/maria/i, 'mariadb'],
  [/mysql|^3306$/i, 'mysql'],
  [/postgres|pgsql|^pg|^5432$/i, 'postgres'],
  [/redis|valkey|^6379$/i, 'redis'],
];

const schemeIn = (text = '') => SCHEME_WORDS.find(([words]) => words.test(text))?.[1];

/** URLs, and families of variables such as `DB_HOST`, `DB_PORT` and `DB_USER`, or libpq's `PGHOST` and kin. */
export function connectionsIn(variables: Variables): Found[] {
  return Object.entries(variables).flatMap(([name, value = '']) => {
    const [, prefix = `${name}_`, suffix = ''] = /^(.*?)(HOST(?:NAME)?|SERVER|UR[LI])$/i.exec(name) ?? [];
    const sibling = (...endings: string[]) =>
      endings
        .map((ending) => variables[prefix + ending] ?? variables[prefix + ending.toLowerCase()])
        .find((found) => found && found !== 'null');
    const account = { user: sibling('USER', 'USERNAME'), password: sibling('PASSWORD', 'PASS', 'PWD') };
    if (/^jdbc:|:\/\//i.test(value)) return fromUrl(name, value, account);
    const port = sibling('PORT');
    const scheme =
      schemeIn(sibling('CONNECTION', 'ENGINE', 'DIALECT', 'DRIVER', 'TYPE', 'CLIENT')) ?? schemeIn(prefix) ?? schemeIn(port);
    if (!/^(host|server)/i.test(suffix) || !value || !scheme) return [];
    return fromParts(name, { scheme, host: value, port, database: sibling('DATABASE', 'DB', 'NAME', 'DBNAME'), ...account });
  });
}
