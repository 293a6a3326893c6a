import { AS_TEXT, BUILD, CARRY, CHOICE, IGNORE, LENGTHS, MEMBER, type Call, type Expression } from '../../sql/outline/outline';
import { changed, CONSTANT, doubted, Level, SENSITIVE, STATEMENT, STORED, strictest, withTexts, wrapped } from './origin';
import type { Origin } from './origin';
import { fromRow } from './row-values';
import { isSecretSetting, keepsSettings, LISTED_NAME, SETTINGS } from './server-settings';

/** These say how many values there are or how large, and nothing of what they hold. */
const COUNTS = new RegExp(
  '^(count|count_big|approx_count_distinct|ndv|num_(non)?nulls|pg_typeof|pg_column_size|grouping|jsonb?_type(of)?' +
    '|cardinality|array_length|jsonb?_(array_)?length)$',
);

const HANDS_ON = new Set([CARRY, CHOICE, AS_TEXT]);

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
  '^([<>=!]+|[@?][>?@|&]?|<@|!?~~?\\*?|(char_|octet_)?length|[as]keys|map_(keys|size)' +
    '|jsonb?_(depth|valid|(object_)?keys|contains\\w*|overlaps' +
    '|exists\\w*|path_(exists|match)|storage_size))$',
);

/** These keep each key beside its value, so that the keys can still be masked in what they return. */
const KEEPS_KEYS = new RegExp(
  '^(\\|\\||#?-|jsonb?_(?!send$)\\w+|(to|row_to|array_to|hstore_to)_jsonb?|cast|convert|coalesce' +
    '|ifnull|nullif|nvl|if|any_value|min|max|mode' +
    '|(first|last|nth)_value|lag|lead|array_agg|string_agg|group_concat|concat(_ws)?|unnest|explode\\w*|left|row|any|some|text)$',
);

/** Of those, these can put a value under a new key. */
const ADDS_KEYS = /^(\|\||concat\w*|\w*_agg|group_concat|row|\w*to_jsonb?|jsonb?_(?!array_elements|unquote|pretty|strip)\w+)$/;

/** MySQL puts bytes into JSON as base64. */
const ENCODES_BYTES = /^json_(array(agg|_append|_insert)?|object(agg)?|set|insert|replace)$/;

/** Of a text, these make a number, a date or a digest. */
const MEASURES = new RegExp(
  '^([-+*/%^]|sum|avg|round|floor|ceil(ing)?|abs|trunc(ate)?|std\\w+|var_\\w+|variance|percentile_cont|bool_\\w+|every' +
    '|position|strpos|locate|instr|find_in_set|field|strcmp|starts_with|regexp_(like|count|instr)|(character|bit)_length' +
    '|(not )?between|md5|sha\\d*|crc32|similarity|levenshtein|ts_rank\\w*|match|against|array_position' +
    '|(array_)?size|vector_dims|\\w+_distance\\w*|inner_product\\w*|<[-=#+]>' +
    '|to_(date|timestamp|number)|str_to_date|date\\w*|time\\w*|extract|age|year|month|day|from_unixtime|unix_timestamp)$',
);

/** These change a text's letter case or its ends, and leave every key before its value. */
const RESTYLES = /^(upper|lower|[ul]case|initcap|casefold|rtrim|[lr]pad|greatest|least|array_to_string|quote\w*)$/;

export interface Judge {
  originOf(expression: Expression): Origin;
  hidesField(name: string): boolean;
  /** What is left of a text once a function has parted it from any keys that it holds. */
  cut(origin: Origin): Origin;
  /** The statement's bound values. */
  readonly parameters: readonly unknown[];
}

export const isCount = ({ call, schema }: Call) =>
  call === IGNORE || (COUNTS.test(call) && (schema ?? 'pg_catalog') === 'pg_catalog');

/** Whether a function of the user's would be trusted with a document or a text, were it judged by its name. */
export const isTrustedName = (name: string) =>
  [KEEPS_KEYS, MEASURES, RESTYLES].some((names) => names.test(name)) && !CHOOSES.test(name) && !DROPS_KEYS.test(name);

/** What a built-in function or operator makes of its operands. */
export function applied(call: Call, judge: Judge): Origin {
  const origins = call.args.map((arg) => judge.originOf(arg));
  const intact = origins.find((origin) => origin.intact?.is === 'value')?.intact;
  if (intact?.is === 'value' && !call.windowed) {
    const own = (origin: Origin) =>
      origin.intact?.is === 'value' && origin.intact.pair === intact.pair ? origin.intact.origin : origin;
    return valueUnder(intact.pair, computed(call, origins.map(own), judge));
  }
  if (origins.includes(STATEMENT)) return fromStatement(call, origins) ?? computed(call, origins, judge);
  if (origins[0] === SETTINGS && keepsSettings(call.call) && strictest(origins.slice(1)) === CONSTANT) return SETTINGS;
  if (call.call === 'current_setting' && call.args[0]) {
    const names = literalsOf(call.args[0], judge.parameters);
    if (names?.some((name) => isSecretSetting(name, judge))) return SENSITIVE;
    if (!names && origins[0] !== LISTED_NAME) return doubted('it reads a setting by a name that is not written out');
  }
  if (call.call === AS_TEXT && origins[0]!.intact?.is === 'key') return origins[0]!;
  const below = (origin: Origin, keys: readonly string[]) =>
    computed({ call: MEMBER, args: [call.args[0]!, ...keys.map((literal) => ({ literal }))] }, [origin], judge);
  return fromRow(call, origins[0], below) ?? computed(call, origins, judge);
}

/** These give one of their operands as it is. */
const PICKS = /^(coalesce|ifnull|nvl|nullif|min|max|any_value)$/;

/** Someone's SQL stays that for as long as it starts where it did and is quoted as it was. */
function fromStatement(call: Call, origins: readonly Origin[]): Origin | undefined {
  if (LENGTHS.test(call.call) && origins.length === 1) return STORED;
  const [first, ...others] = origins;
  const isPlain = (origin: Origin) => origin === STATEMENT || origin === CONSTANT;
  if (call.call === CHOICE) return first!.level < Level.Masked && others.every(isPlain) ? STATEMENT : undefined;
  if (PICKS.test(call.call)) return origins.every(isPlain) ? STATEMENT : undefined;
  const whole = call.call === AS_TEXT || keepsStart(call) || trimsSpaces(call) || joinsLines(call) || appendsText(call);
  return whole && strictest(others) === CONSTANT ? STATEMENT : undefined;
}

/** A value that is masked unless the result also shows its key. */
export function valueUnder(pair: symbol, origin: Origin): Origin {
  if (origin.level === Level.Masked) return origin;
  return { ...doubted('a JSON value is shown without its key beside it'), intact: { is: 'value', pair, origin } };
}

/** What stands under one of these keys of a document. */
export function chosen({ texts, rewritten }: Origin, keys: readonly (string | undefined)[]): Origin {
  const whole = { level: Level.Stored, texts, rewritten };
  return strictest(keys.map((key) => withTexts(whole, (text) => (text.wrapped || !key ? text : { ...text, key }))));
}

function computed(expression: Call, origins: readonly Origin[], judge: Judge): Origin {
  const { call, args } = expression;
  const origin = changed(strictest(origins));
  if (origin.level === Level.Masked || origin === CONSTANT || HANDS_ON.has(call)) return origin;
  if (call === MEMBER || CHOOSES.test(call)) return partOf(origin, expression, judge);
  if (DROPS_KEYS.test(call)) return doubted(`${call}() parts JSON values from their keys`);
  if (!origin.texts || DESCRIBES.test(call)) return STORED;
  if (/^jsonb?_array_elements_text$/.test(call)) return chosen(origin, [undefined]);
  if (origin.rewritten && ENCODES_BYTES.test(call)) return judge.cut(origin);
  if (call === BUILD || KEEPS_KEYS.test(call)) return call === BUILD || ADDS_KEYS.test(call) ? wrapped(origin) : origin;
  // A date's format is copied into the result.
  if (MEASURES.test(call) && !(/_format$|^from_unixtime$/.test(call) && origins[1]?.texts)) return STORED;
  if (keepsStart(expression) || trimsSpaces(expression)) return origin;
  if (RESTYLES.test(call)) return { ...wrapped(origin), rewritten: true };
  if (origin.level === Level.Document) return doubted('it rewrites a whole JSON value, whose keys can then not be read');
  return args.some((arg) => namesKey(arg, judge)) ? doubted('it cuts a text at a sensitive key') : judge.cut(origin);
}

function partOf(origin: Origin, { call, args }: Call, judge: Judge): Origin {
  const keys = args.slice(1).map((key) => literalsOf(key, judge.parameters));
  const written = keys.flatMap((texts) => texts ?? []);
  if (written.some((path) => path.split(PATH_MARKS).some((key) => judge.hidesField(key)))) return SENSITIVE;
  const anyKey = keys.includes(undefined) && (call !== MEMBER || origin.level === Level.Document);
  if (anyKey || written.some((path) => /(?<!\[\s*)\*|\\|keyvalue/.test(path)))
    return doubted('it reads JSON by a key that is not written out');
  // A computed subscript is an array's, unless the value proves to be JSON.
  if (keys.includes(undefined)) return judge.cut(origin);
  // These take keys as they are, dots and all, where the others take paths.
  const byKeys =
    call === MEMBER || /extract_path|object_field/.test(call) || (call.startsWith('->') && !written[0]?.startsWith('$'));
  const ends = byKeys
    ? [
        written
          .join()
          .split(',')
          .findLast((key) => /\p{L}/u.test(key)),
      ]
    : written.filter(Boolean).map(lastKeyOf);
  if (ends.some(Boolean)) return chosen(origin, ends);
  // An array's element may well be a plain text, which its column's values will show.
  const isElement = args.slice(1).some((key) => 'literal' in key && (key.number !== undefined || key.literal.includes('[')));
  return isElement ? chosen(origin, [undefined]) : origin;
}

const PATH_MARKS = /[.,{}[\]$"'/@?()]/;

/** Filters, methods and subscripts name no key on the way down. */
function lastKeyOf(path: string): string | undefined {
  const steps = path.replace(/^\s*(lax|strict)\s|\?\s*\([^]*|\.\w+\(\)|\[[^\]]*\]/g, '').split(PATH_MARKS);
  return steps.findLast((step) => /\p{L}/u.test(step))?.trim();
}

/** A key comes before its value, so the start of a text has the keys of all the values in it. */
function keepsStart({ call, args: [, from] }: Call): boolean {
  return call === 'left' || (/^(substr(ing)?|mid)$/.test(call) && from !== undefined && 'literal' in from && from.number === 1);
}

const trimsSpaces = ({ call, args }: Call) =>
  /^[bl]?trim$/.test(call) && args.length === 1 && !('args' in args[0]! && args[0].call === CARRY);

const appendsText = ({ call, args }: Call) =>
  (call === '||' || call === 'concat') && args.slice(1).every((arg) => 'literal' in arg && !arg.list);

/** Every run of white space becomes a space, in PostgreSQL's words or MySQL's. With less, a comment could end in a string. */
const ONE_LINE = /^(\\s\+, ,g|\\\\s\+, )$/;

const joinsLines = ({ call, args }: Call) =>
  call === 'regexp_replace' &&
  ONE_LINE.test(
    args
      .slice(1)
      .map((arg) => ('literal' in arg ? arg.literal : '?'))
      .join(),
  );

/** As in `split_part(body, '"email":', 2)`: the statement itself takes the text for JSON. */
function namesKey(expression: Expression, judge: Judge, depth = 0): boolean {
  if ('args' in expression) {
    const choosing = expression.call === MEMBER || CHOOSES.test(expression.call);
    return depth < 4 && !choosing && expression.args.some((arg) => namesKey(arg, judge, depth + 1));
  }
  const texts = literalsOf(expression, judge.parameters) ?? [];
  return texts.some((text) => [...text.matchAll(/([\p{L}\p{N}_-]{1,64})\\*"/gu)].some(([, key]) => judge.hidesField(key!)));
}

/** Nothing for a key that is computed. */
function literalsOf(key: Expression, parameters: readonly unknown[]): string[] | undefined {
  if ('literal' in key) return [key.literal];
  // A sum is an array's subscript, never a key.
  if ('args' in key && /^[-+]$/.test(key.call)) return [''];
  if (!('parameter' in key) || parameters.length === 0) return undefined;
  return (key.parameter === true ? parameters : [parameters[key.parameter - 1]]).map(String);
}
