import { isRecord } from '../../../plan/text/fields';
import { parseYaml } from '../../../plan/text/yaml';
import { placeIn } from '../../../sql/refusal';
import { interpolated, readVariables, type Variables } from '../../files/dotenv';
import { fromParts, type Found, type Parts } from './found';

interface Image {
  readonly names: RegExp;
  readonly scheme: string;
  readonly port: number;
  /** The account that the image makes from its environment and its command. */
  account(variables: Variables, command: string): Pick<Parts, 'user' | 'password' | 'database'>;
}

function mysqlAccount(variables: Variables) {
  const value = (name: string) => variables[`MARIADB_${name}`] ?? variables[`MYSQL_${name}`];
  return {
    user: value('USER') ?? 'root',
    password: value(value('USER') ? 'PASSWORD' : 'ROOT_PASSWORD'),
    database: value('DATABASE'),
  };
}

const IMAGES: readonly Image[] = [
  {
    names: /postgres|postgis|pgvector|timescale|paradedb/,
    scheme: 'postgres',
    port: 5432,
    account(variables) {
      const user = variables.POSTGRES_USER ?? variables.POSTGRESQL_USERNAME ?? 'postgres';
      const database = variables.POSTGRES_DB ?? variables.POSTGRESQL_DATABASE ?? user;
      return { user, database, password: variables.POSTGRES_PASSWORD ?? variables.POSTGRESQL_PASSWORD };
    },
  },
  { names: /mariadb/, scheme: 'mariadb', port: 3306, account: mysqlAccount },
  { names: /mysql|percona/, scheme: 'mysql', port: 3306, account: mysqlAccount },
  { names: /doris/, scheme: 'doris', port: 9030, account: () => ({ user: 'root' }) },
  {
    names: /redis|valkey/,
    scheme: 'redis',
    port: 6379,
    account: ({ REDIS_PASSWORD, REDIS_ARGS }, command) => ({
      password: /--requirepass\s+["']?([^\s"']+)/.exec(`${command} ${REDIS_ARGS}`)?.[1] ?? REDIS_PASSWORD,
    }),
  },
];

const listOf = (value: unknown): unknown[] => (value === undefined || value === null ? [] : [value].flat());
const fieldsOf = (value: unknown) => (isRecord(value) ? value : {});

/** The database services that publish their port. `readBeside` gives the text of a file next to the compose file. */
export async function servicesIn(text: string, readBeside: (name: string) => Promise<string>): Promise<Found[]> {
  const outer = await readVariables(await readBeside('.env'));
  const filled = (value: unknown) => interpolated(String(value ?? ''), outer);
  const found: Found[] = [];
  // Every scalar stays text, so that a password such as 0123 keeps its digits.
  const document = await parseYaml(text, { schema: 'failsafe', customTags: ['merge'], merge: true });
  const [error] = document?.errors ?? [];
  if (!document || error) throw new Error(`${placeIn(text, error?.pos[0] ?? 0)} is not valid YAML.`);
  for (const [name, entry] of Object.entries(fieldsOf(fieldsOf(document.toJS()).services))) {
    const service = fieldsOf(entry);
    const image = IMAGES.find(({ names }) => names.test(filled(service.image)));
    const published = image && listOf(service.ports).flatMap((port) => publishedAs(port, image.port, filled))[0];
    if (!image || !(published || service.network_mode === 'host')) continue;

    const variables: Record<string, string | undefined> = {};
    for (const file of listOf(service.env_file))
      Object.assign(variables, await readVariables(await readBeside(filled(fieldsOf(file).path ?? file))));
    const { environment } = service;
    const pairs = Array.isArray(environment)
      ? environment.map((pair) => String(pair).split(/=(.*)/s))
      : Object.entries(fieldsOf(environment));
    for (const [key, value] of pairs) variables[key!] = value ? filled(value) : outer[key!];
    found.push(
      ...fromParts(name, {
        scheme: image.scheme,
        ...published,
        ...image.account(variables, listOf(service.command).map(filled).join(' ')),
      }),
    );
  }
  return found;
}

function publishedAs(entry: unknown, wanted: number, filled: (value: unknown) => string): Pick<Parts, 'host' | 'port'>[] {
  const { host_ip, published, target } = fieldsOf(entry);
  const short = target === undefined ? filled(entry) : `${filled(host_ip)}:${filled(published)}:${filled(target)}`;
  const [, address, port, inner] = /^(?:(.*):)?(\d+):(\d+)(?:\/tcp)?$/.exec(short) ?? [];
  return Number(inner) === wanted
    ? [{ host: address && !/^(0\.0\.0\.0|\[?::\]?)$/.test(address) ? address : 'localhost', port }]
    : [];
}
