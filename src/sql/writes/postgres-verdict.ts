import type { DefElem, Node, RangeVar } from 'libpg-query';
import { isNamed, positionalValues } from '../parameters';
import { numberPlaceholders, type PostgresDialect } from '../postgres/dialect';
import { nameParts, walk } from '../postgres/parser';
import { judgeParts } from '../postgres/verdict';
import { admitText } from '../refusal';
import { seal } from '../seal';
import type { CheckedStatement, CheckOptions } from '../statement';
import { words } from '../words';
import { isARead, notAChange } from './refusal';

const CHANGES = words(`
  InsertStmt UpdateStmt DeleteStmt MergeStmt TruncateStmt CreateStmt CreateTableAsStmt IndexStmt ViewStmt AlterTableStmt
  RenameStmt DropStmt CreateSchemaStmt CreateSeqStmt AlterSeqStmt CommentStmt CreateEnumStmt AlterEnumStmt CompositeTypeStmt
  CreateDomainStmt AlterDomainStmt RefreshMatViewStmt VacuumStmt ReindexStmt CreateStatsStmt AlterObjectSchemaStmt CreatedbStmt
  DropdbStmt
`);
const OBJECTS =
  /^OBJECT_(TABLE|TABCONSTRAINT|COLUMN|ATTRIBUTE|VIEW|MATVIEW|FOREIGN_TABLE|INDEX|SEQUENCE|SCHEMA|TYPE|DOMAIN|STATISTIC_EXT)$/;
/** Who may see or change a table is a grant by another name. */
const ACCESS_CHANGES = /^AT_(ChangeOwner|(Enable|Disable|Force|NoForce)RowSecurity|GenericOptions|AlterColumnGenericOptions)$/;
const SYSTEM_NAME = /^(pg_|information_schema$)/;
/** The other options of CREATE DATABASE name an owner, a place on disk, or a database to be copied. */
const TEXT_OPTIONS = /^(encoding|lc_collate|lc_ctype|locale|locale_provider|(icu|builtin)_locale)$/;

/** Accepts exactly one statement that changes rows or the objects that hold them, and whose expressions only read. */
export function checkPostgresWrite(
  { parser, id }: PostgresDialect,
  source: string,
  { parameters, allowFunctions = [] }: CheckOptions,
  greenplum: boolean,
): CheckedStatement {
  const admitted = admitText(source);
  const { text, values } = isNamed(parameters)
    ? numberPlaceholders(parser, admitted, parameters)
    : { text: admitted, values: parameters };
  const [first, second] = parser.parse(text);
  if (!first?.stmt || second) throw notAChange(second ? 'a second statement' : 'there is no statement');
  const [type, body] = Object.entries(first.stmt)[0] as [string, Record<string, unknown>];
  if (type === 'SelectStmt' && body.intoClause) throw notAChange('SELECT INTO', 'Write CREATE TABLE … AS SELECT.');
  if (type === 'SelectStmt' && /\bsetval\s*\(/i.test(text)) throw notAChange('setval()', 'Write ALTER SEQUENCE … RESTART WITH.');
  if (/^(Select|Explain|VariableShow)Stmt$/.test(type) && !/\b(insert|update|delete|merge|into)\b/i.test(text)) throw isARead();
  const opening = parser.scan(text).filter((token) => /^\w+$/.test(token.text));
  const spelt = opening.slice(0, 2).map((token) => token.text.toUpperCase());
  const object = body.removeType ?? body.renameType ?? body.objtype ?? body.objectType ?? 'OBJECT_TABLE';
  if (!CHANGES.has(type) || !OBJECTS.test(String(object))) throw notAChange(`${spelt.join(' ')} is not one change to data`);
  if (body.authrole || body.schemaElts || (type === 'CreatedbStmt' && !onlyTextOptions(body.options)))
    throw notAChange(`${spelt.join(' ')} with options`);

  const targets = [body.relation, body.view, body.sequence, (body.into as { rel?: RangeVar } | undefined)?.rel] as (
    RangeVar | undefined
  )[];
  if (targets.some((target) => target?.relpersistence === 't'))
    throw notAChange('a temporary object', 'Each write has a session of its own, so it would be gone at once.');
  const names = [...targets.map((target) => target?.schemaname ?? target?.relname), body.newschema as string | undefined];
  walk({ objects: body.objects, relations: body.relations }, (key, node) => {
    if (key === 'RangeVar') names.push((node as RangeVar).schemaname ?? (node as RangeVar).relname);
    if (key === 'String') names.push(...nameParts([{ String: node } as Node]));
  });
  if (names.some((name = '') => SYSTEM_NAME.test(name) || (greenplum && name.startsWith('gp_'))))
    throw notAChange("a change to the server's own catalog");
  walk(body, (key, node) => {
    if (key === 'AlterTableCmd' && ACCESS_CHANGES.test((node as { subtype: string }).subtype))
      throw notAChange('a change of owner, row security or foreign options');
    // A write may lock the rows that it chooses.
    if (key === 'SelectStmt') delete (node as { lockingClause?: unknown }).lockingClause;
  });
  const { calls, placeholders } = judgeParts(parser, text, body, [...allowFunctions, 'nextval', 'setval']);
  return seal({
    text,
    values: positionalValues(placeholders, values),
    source,
    kind: 'write',
    calls,
    dialect: id,
    syntax: { tree: first.stmt },
  });
}

const onlyTextOptions = (options: unknown = []) =>
  (options as { DefElem: DefElem }[]).every(
    ({ DefElem: { defname = '', arg } }) =>
      TEXT_OPTIONS.test(defname) || (defname === 'template' && arg && nameParts([arg])[0] === 'template0'),
  );

/** PostgreSQL runs these only outside a transaction. */
export function needsOwnTransaction({ syntax }: CheckedStatement): boolean {
  const tree = syntax && 'tree' in syntax ? syntax.tree : {};
  if ('VacuumStmt' in tree) return (tree as { VacuumStmt: { is_vacuumcmd?: boolean } }).VacuumStmt.is_vacuumcmd === true;
  return (
    'ReindexStmt' in tree ||
    'CreatedbStmt' in tree ||
    'DropdbStmt' in tree ||
    (!('RefreshMatViewStmt' in tree) && JSON.stringify(tree).includes('"concurrent":true'))
  );
}
