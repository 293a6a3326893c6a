import { CARRY, IGNORE, MEMBER, type Call, type Expression } from '../../sql/outline/outline';
import { CONSTANT, doubted, Level, SENSITIVE, STORED, strictest, type Origin } from './origin';

/** These say how many values there are or how large, and nothing of what they hold. */
const COUNTS = /^(count|count_big|approx_count_distinct|ndv|num_(non)?nulls|pg_typeof|pg_column_size|grouping)$/;

/** The first operand is a document, and the others choose a part of it. */
const CHOOSES = new RegExp(
  '^(->>?|#>>?|jsonb?_(extract\\w*|path_query\\w*|object_field\\w*|array_element(_text)?|value|query)|get_json_\\w+' +
    '|element_at|struct_element|column_get|fetchval|slice|extractvalue|xpath)$',
);

/** These give a document's values without the keys that would tell which are sensitive. */
const DROPS_KEYS = new RegExp(
  '^(jsonb?_(each(_text)?|populate_record(set)?|to_tsvector|key_value|object_to_array)|each|[as]vals' +
    '|hstore_to_(array|matrix)|map_(values|entries)|explode_(map|json_object)\\w*)$',
);

/** These tell something about a document, and give none of its values. */
const DESCRIBES = new RegExp(
  '^([<>=!]+|[@?][>?@|&]?|<@|!?~~?\\*?|(char_|octet_)?length|cardinality|array_length|[as]keys|map_(keys|size)' +
    '|jsonb?_(typeof|type|array_length|length|depth|valid|(object_)?keys|contains\\w*|overlaps' +
    '|exists\\w*|path_(exists|match)|storage_size))$',
);

/** These keep each key beside its value, so that the keys can still be masked in what they return. */
const KEEPS_KEYS = new RegExp(
  '^(\\|\\||#?-|jsonb?_(?!send$)\\w+|(to|row_to|array_to|hstore_to)_jsonb?|cast|convert|coalesce' +
    '|ifnull|nullif|nvl|if|any_value|min|max|mode' +
    '|(first|last|nth)_value|lag|lead|array_agg|string_agg|group_concat|concat(_ws)?|unnest|explode\\w*|left|row|any|some|text)$',
);

export interface Judge {
  originOf(expression: Expression): Origin;
  hidesField(name: string): boolean;
  /** The statement's bound values. */
  readonly parameters: readonly unknown[];
}

export const isCount = ({ call, schema }: Call) =>
  call === IGNORE || (COUNTS.test(call) && (schema ?? 'pg_catalog') === 'pg_catalog');

export const dropsKeys = (name: string) => DROPS_KEYS.test(name);

export const keepsKeys = (name: string) => KEEPS_KEYS.test(name) && !CHOOSES.test(name) && !DROPS_KEYS.test(name);

/** What a built-in function or operator makes of its operands. */
export function applied({ call, args }: Call, judge: Judge): Origin {
  const origins = args.map((arg) => judge.originOf(arg));
  const origin = strictest(origins);
  if (origin.level === Level.Masked || origin === CONSTANT || call === CARRY) return origin;
  if (call === MEMBER || CHOOSES.test(call)) {
    const keys = args.slice(1).map((key) => literalsOf(key, judge.parameters));
    const written = keys.flatMap((texts) => texts ?? []);
    if (written.some((path) => path.split(/[.,{}[\]$"'/@?()]/).some((key) => judge.hidesField(key)))) return SENSITIVE;
    const anyKey = keys.includes(undefined) && (call !== MEMBER || origin.level === Level.Document);
    if (anyKey || written.some((path) => /(?<!\[\s*)\*|\\|keyvalue/.test(path)))
      return doubted('it reads JSON by a key that is not written out');
    return written.some((path) => /\p{L}/u.test(path.replace(/^\s*(lax|strict)\s|last/g, ''))) ? STORED : origin;
  }
  if (dropsKeys(call)) return doubted(`${call}() parts JSON values from their keys`);
  if (origin.level < Level.Document || DESCRIBES.test(call)) return STORED;
  return KEEPS_KEYS.test(call) ? origin : doubted('it rewrites a whole JSON value, whose keys can then not be read');
}

/** Nothing for a key that is computed. */
function literalsOf(key: Expression, parameters: readonly unknown[]): string[] | undefined {
  if ('literal' in key) return [key.literal];
  if (!('parameter' in key) || parameters.length === 0) return undefined;
  return (key.parameter === true ? parameters : [parameters[key.parameter - 1]]).map(String);
}
