import type { Reader, Scope } from '../../engines/catalog';
import { POSTGRES_FAMILY, type Server } from '../../engines/session';
import { CANCELLED, PERMISSION_DENIED } from '../../errors/reasons/calls';
import { hasReason } from '../../errors/sluice-error';
import { identifier, sql, type Sql } from '../../sql/template';
import type { Database } from '../database';
import { configurationIn } from './configuration';
import { credentialAmong, rowsBehind } from './credentials';
import { holdsSensitiveKey } from './documents';
import { Memory } from './memory';
import { idOf, type StoredText } from './origin';
import type { MaskRules } from './rules';

const [ROWS, MOST_DOCUMENTS, CHARACTERS] = [2000, 100, 65_536];
const TIMEOUT_MS = 3000;

interface Sample {
  v: string;
}

/** For each text that was looked at, why a cut of it must be masked. It is empty where there is no reason. */
export type Findings = Map<string, string>;

/** No catalog says whether a text holds JSON, so some values are read. What they show stands for a minute under those rules. */
export async function examine(
  database: Database,
  scope: Scope,
  rules: MaskRules,
  texts: readonly StoredText[],
): Promise<Findings> {
  const { connection, server } = database;
  const memory = Memory.of(connection).findings;
  const keyOf = (text: StoredText) => `${rules.id}\0${scope.catalog}\0${scope.database}\0${idOf(text)}`;
  const known = texts.map((text) =>
    /json/i.test(text.column) && text.key === undefined ? holdsJson(text) : memory.get(keyOf(text)),
  );
  const unknown = texts.filter((_, index) => known[index] === undefined);
  const reader = database.reader(scope, TIMEOUT_MS);
  const together =
    unknown.length > 1 ? await reader.selectAll<Sample[]>(...unknown.map((text) => sampleOf(text, server))).catch(() => []) : [];
  const findings: Findings = new Map();
  for (const [index, text] of texts.entries()) {
    let finding = known[index];
    if (finding === undefined) {
      const sample = together[unknown.indexOf(text)] ?? (await read(reader, text));
      finding = sample ? judged(sample, text, rules) : unread(text);
      if (sample) memory.set(keyOf(text), finding);
    }
    findings.set(idOf(text), finding);
  }
  return findings;
}

const unread = ({ table, column }: StoredText) =>
  `whether ${configurationIn(table) ? `${table.at(-1)} gives a credential` : `${column} holds JSON`} could not be read`;

const holdsJson = ({ column, key }: StoredText) =>
  `it rewrites the JSON in ${key === undefined ? column : `${column}.${key}`}, whose keys can then not be read`;

/** A sample that is full or cut short may have missed a sensitive key. */
function judged(sample: readonly Sample[], text: StoredText, rules: MaskRules): string {
  const kind = configurationIn(text.table);
  if (kind) return credentialAmong(sample, kind, rules);
  const unsafe = ({ v }: Sample) => v.length >= CHARACTERS || holdsSensitiveKey(v, text.key, rules);
  return sample.length >= MOST_DOCUMENTS || sample.some(unsafe) ? holdsJson(text) : '';
}

async function read(reader: Reader, text: StoredText): Promise<Sample[] | undefined> {
  try {
    return await reader.select<Sample>(sampleOf(text, reader.server));
  } catch (error) {
    if (hasReason(error, CANCELLED)) throw error;
    if (!hasReason(error, PERMISSION_DENIED)) return undefined;
    // Without a view that shows the text, the cut is inside a view or a function, whose owner chose to show what it leaves.
    return text.shownBy ? read(reader, { ...text.shownBy, key: text.key }) : [];
  }
}

const sampleOf = (text: StoredText, server: Server) => (configurationIn(text.table) ? rowsBehind : documentsIn)(text, server);

/** The values that have a JSON object, or one under `key`, among the first rows and in PostgreSQL's statistics of them all. */
function documentsIn({ table, column, type, key }: StoredText, { engine }: Server): Sql {
  const pattern =
    key === undefined
      ? String.raw`\{\s*\\*"[^"]*"\s*:|"\s*=>`
      : String.raw`\W${spellingsOf(key)}[^"A-Za-z_]*"\s*:\s*\\*"?(\{|\[[^\]]*\{)`;
  const name = identifier(column);
  if (!POSTGRES_FAMILY.includes(engine)) {
    const text = engine === 'doris' ? sql`CAST(${name} AS STRING)` : sql`CAST(${name} AS CHAR)`;
    return sql`SELECT v FROM (SELECT SUBSTR(${text}, 1, ${CHARACTERS}) AS v FROM ${identifier(...table)} LIMIT ${ROWS}) sample
      WHERE v REGEXP ${pattern} LIMIT ${MOST_DOCUMENTS}`;
  }
  const [schema, relation] = table.slice(-2) as [string, string];
  const text = type === 'bytea' ? sql`pg_catalog.encode(${name}, 'escape')` : sql`${name}::text`;
  return sql`SELECT v FROM (
      (SELECT pg_catalog.substr(${text}, 1, ${CHARACTERS}::int) COLLATE "C" AS v FROM ${identifier(schema, relation)} LIMIT ${ROWS})
      UNION ALL SELECT pg_catalog.unnest(most_common_vals::text::text[] || histogram_bounds::text::text[]) FROM pg_catalog.pg_stats
      WHERE schemaname = ${schema} AND tablename = ${relation} AND attname = ${column}) sample
    WHERE v ~ ${pattern} LIMIT ${MOST_DOCUMENTS}`;
}

/** A pattern for a key, of which JSON may write all but ASCII letters and digits as escapes. */
const spellingsOf = (key: string) =>
  key.replace(/\W/gu, (character) => String.raw`(${character > '~' ? character : String.raw`\\*.`}|(\\+u....)+)`);
