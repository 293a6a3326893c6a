import { isConfigurationText } from './configuration';
import type { Relation, RelationColumn } from './definitions';
import { CONSTANT, DOCUMENT, Level, SENSITIVE, STATEMENT, STORED, strictest, TEXT, withTexts, type Origin } from './origin';
import type { MaskRules } from './rules';
import { isListedName, LISTED_NAME, listsSettings, SETTINGS } from './server-settings';

const DOCUMENT_TYPES = /^(jsonb?|hstore|variant|struct|map)\b/;
const NEVER_TEXT = new RegExp(
  '^((tiny|small|medium|big|large)?int(eger|erval)?|numeric|decimal\\w*|real|double|float|bool(ean)?|bit|date(time)?(v2)?' +
    '|time(stamp)?|year|uuid|enum|set|vector|halfvec|inet|money|geo(metry|graphy)|(multi)?(point|polygon|linestring))\\b',
);
export const BINARY_TYPES = /^(bytea|\w*blob|(var)?binary)\b/;
/** Its JSON arrives as hexadecimal digits. */
const BYTES: Origin = { ...TEXT, rewritten: true };
/** What is in these is the server's own, and some are slow to read. */
const CATALOGS = /^(pg_catalog|information_schema|performance_schema|sys)$/i;

/** What a column's own name and type say of it. With `listsTexts`, one that can hold JSON also says where it is stored. */
export function ownOrigin({ path, view }: Relation, column: RelationColumn, rules: MaskRules, listsTexts: boolean): Origin {
  const { name, type, row, otherNames } = column;
  const ruling = rules.column([...path, name], type);
  if (ruling === 'exempt') return CONSTANT;
  if (ruling === 'masked') return rules.holdsStatement([...path, name]) ? STATEMENT : SENSITIVE;
  if (listsSettings([...path, name])) return SETTINGS;
  if (isListedName([...path, name])) return LISTED_NAME;
  if (otherNames?.some((other) => rules.column([other], type) === 'masked')) return SENSITIVE;
  const origin = DOCUMENT_TYPES.test(type) ? DOCUMENT : NEVER_TEXT.test(type) ? STORED : BINARY_TYPES.test(type) ? BYTES : TEXT;
  if (!listsTexts || origin === STORED || view || (CATALOGS.test(path.at(-2)!) && !isConfigurationText(path, name)))
    return origin;
  return { ...origin, texts: [{ table: path, column: name, type, wrapped: row !== undefined || /^(struct|map)/.test(type) }] };
}

/** A view's column, from what its name and type say and from what its query puts there. */
export function viewOrigin(own: Origin, beneath: Origin, table: readonly string[], { name, type }: RelationColumn): Origin {
  if (own === CONSTANT || (own === STATEMENT && beneath.level < Level.Masked)) return own;
  if (own === STORED && beneath.level === Level.Stored) return own;
  const origin = own !== SENSITIVE && beneath.level >= own.level ? beneath : strictest([own, beneath]);
  return withTexts(origin, (text) => ({ ...text, shownBy: { table, column: name, type } }));
}
