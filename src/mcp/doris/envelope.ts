import { isUtf8 } from 'node:buffer';
import type { Cell } from '../../engines/rows';
import type { Envelope, ErrorEnvelope, Result } from '../../tools/answer';
import { DOMAINS } from '../../tools/domains';
import type { Manifest, ManifestEntry } from '../../tools/manifest';
import type { Rows } from '../../tools/rows';
import type { JsonSchema } from '../../tools/text/signature';

const TOOLS = DOMAINS.flatMap(({ name, children }) => [name, ...children.map((child) => `${name}_${child.name}`)]);
const TOOL_NAMES = new RegExp(`\\b(?=(?:${TOOLS.join('|')}|db_ tool)\\b)db_`, 'g');

/** For our own words alone: a database may have a column named `db_query`. */
export const outward = (text: string) => text.replace(TOOL_NAMES, 'doris_');

export function toDorisEnvelope(envelope: Envelope): object {
  const domain = outward(envelope.domain);
  if (envelope.mode === 'manifest') return manifestOf({ ...envelope, domain });
  return envelope.mode === 'error' ? errorOf({ ...envelope, domain }) : resultOf({ ...envelope, domain });
}

function resultOf({ data, metadata: { request_id, duration_ms, status, evidence, connection, ...metadata }, ...rest }: Result) {
  const { truncated, ...own } = metadata;
  const about = isRows(data) ? { protocol: 'mysql', execution_time_seconds: duration_ms / 1000 } : {};
  return {
    ...rest,
    data: {
      status,
      data: isRows(data) ? withRowObjects(data, rest.child_tool === 'execute_adbc_query') : data,
      warnings: rest.warnings,
      metadata: { ...about, ...own },
      evidence,
    },
    metadata: { request_id, duration_ms, source: 'doris', truncated },
  };
}

function isRows(data: unknown): data is Rows {
  const { columns, rows } = data as Partial<Rows>;
  return Array.isArray(columns) && Array.isArray(rows) && rows.every(Array.isArray);
}

/** A repeated column name gets a number, so that no value is lost. */
function withRowObjects({ columns, rows, ...rest }: Rows, typed: boolean) {
  const written = new Set(columns.map(({ name }) => name));
  const taken = new Map<string, number>();
  const names = columns.map(({ name }) => {
    let count = taken.get(name) ?? 0;
    do count++;
    while (count > 1 && written.has(`${name}_${count}`));
    taken.set(name, count);
    return count > 1 ? `${name}_${count}` : name;
  });
  return {
    columns: names.map((name, index) => (typed ? { name, type: columns[index]!.type } : { name })),
    rows: rows.map((cells) =>
      Object.fromEntries(cells.map((cell, index) => [names[index], valueOf(cell, columns[index]!.type)])),
    ),
    ...rest,
  };
}

function valueOf(cell: Cell, type: string): Cell {
  if (typeof cell !== 'string') return cell;
  if (/^(datetime|timestamp)/i.test(type)) return cell.replace(/^(\d{4}-\d\d-\d\d) /, '$1T');
  if (!/binary|blob|bytea/i.test(type) || !/^0x([0-9a-f]{2})*$/.test(cell)) return cell;
  const bytes = Buffer.from(cell.slice(2), 'hex');
  return isUtf8(bytes) ? bytes.toString() : cell;
}

function reasonOf(code: string): string {
  if (code === 'CONNECTION_UNREACHABLE') return 'DORIS_VERSION_UNKNOWN';
  if (code.startsWith('CAPABILITY_AVAILABLE')) return `${code.replace('AVAILABLE', 'VERIFIED')}_UNCERTIFIED`;
  return code.replace(/(^|_)SERVER_/, '$1DORIS_');
}

function errorOf({ error: { details, message, ...error }, ...rest }: ErrorEnvelope) {
  const { rediscover, status_code, violations, hint = '' } = details;
  const unreachable = details.reason_code === 'CONNECTION_UNREACHABLE' && error.code === 'CHILD_EXECUTION_FAILED';
  const reason_code = unreachable
    ? `${rest.domain.slice('doris_'.length).toUpperCase()}_BACKEND_UNAVAILABLE`
    : reasonOf(details.reason_code);
  const ownWords = details.server_code === undefined && !details.position;
  const said = ownWords ? outward(message) : message.replace(hint, () => outward(hint));
  return { ...rest, error: { ...error, message: said, details: { rediscover, reason_code, status_code, violations } } };
}

function manifestOf({ children, ...manifest }: Manifest) {
  return { ...manifest, children: children.map(entryOf) };
}

function entryOf({ availability: { remedy, ...availability }, ...entry }: ManifestEntry) {
  const { server, ...nodes } = availability.detected_versions ?? {};
  const limitations = [...(availability.limitations ?? []), ...(remedy ? [remedy] : [])].map(outward);
  return {
    ...entry,
    description: outward(entry.description).replace('| Apache Doris', '| Doris'),
    input_schema: bare(entry.input_schema),
    version_support: { ...entry.version_support, rule_id: outward(entry.version_support.rule_id) },
    availability: {
      ...availability,
      reason_code: reasonOf(availability.reason_code),
      detected_versions: availability.detected_versions && { master_fe: server, ...nodes },
      limitations: limitations.length > 0 ? limitations : undefined,
    },
  };
}

const OMITTED = new Set(['description', 'title', 'examples', 'pattern', 'maxLength', 'minItems', 'maxItems', 'uniqueItems']);

/** Keywords go, and arguments of the same names stay. */
function bare(schema: unknown, holdsNames = false): JsonSchema {
  if (typeof schema !== 'object' || schema === null) return schema as JsonSchema;
  if (Array.isArray(schema)) return schema.map((item) => bare(item)) as JsonSchema;
  const kept = Object.entries(schema).filter(([key]) => holdsNames || !OMITTED.has(key));
  return Object.fromEntries(kept.map(([key, value]) => [key, bare(value, !holdsNames && key === 'properties')]));
}
