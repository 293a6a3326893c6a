import { visit } from 'jsonc-parser';
import { MAX_LEVELS, tooDeep, unreadable } from '../refusals';
import type { Fields } from './fields';
import type { Line } from './frames';

/** No format spends more brackets than this on a level of the plan. */
const MAX_BRACKETS = MAX_LEVELS * 2 + 20;
/** Marks the later copies of a key. MariaDB before 10.7 repeats `table` within one object. */
export const REPEAT = '#';

const rows = new WeakMap<object, number | undefined>();
/** The line of the plan on which an object starts. */
export const rowOf = (fields: Fields) => rows.get(fields);

/** The first JSON value in the lines, or as much of it as is there. */
export function readJson(lines: readonly Line[]): { value: unknown; partial?: string } {
  // A line that ends within a string was broken by a terminal.
  let inString = false;
  const parts = lines.map((line) => {
    const text = inString ? line.text : withEscapedSql(line.text);
    for (const [mark] of text.matchAll(/\\.|"/g)) if (mark === '"') inString = !inString;
    return inString ? text : `${text}\n`;
  });
  const source = parts.join('').trimEnd();
  const top: unknown[] = [];
  const open: (unknown[] | Fields)[] = [top];
  let key = '';
  let partial: string | undefined;
  let [at, passed] = [0, 0];
  const lineAt = (offset: number) => {
    while (at < parts.length - 1 && passed + parts[at]!.length <= offset) passed += parts[at++]!.length;
    return lines[at]!;
  };
  const put = (value: unknown, offset: number) => {
    const holder = open.at(-1)!;
    if (Array.isArray(holder)) holder.push(value);
    else holder[key in holder ? key + REPEAT + offset : key] = value;
  };
  const enter = (holder: unknown[] | Fields, offset: number) => {
    put(holder, offset);
    rows.set(holder, lineAt(offset).row);
    if (open.push(holder) > MAX_BRACKETS) throw tooDeep();
  };
  const leave = () => void (partial || open.pop());
  visit(
    source,
    {
      onObjectBegin: (offset) => enter(Object.create(null) as Fields, offset),
      onArrayBegin: (offset) => enter([], offset),
      onObjectEnd: leave,
      onArrayEnd: leave,
      onObjectProperty: (name) => void (key = name),
      onLiteralValue: (value, offset) => void (partial || put(value, offset)),
      onError(_code, offset, length) {
        if (open.length === 1 && top.length > 0) return;
        if (offset + length >= source.length) return void (partial = `The JSON breaks off at line ${lines.at(-1)!.number}.`);
        throw unreadable(lineAt(offset), 'is not valid JSON');
      },
    },
    { allowTrailingComma: true },
  );
  return { value: top[0], partial };
}

/** MariaDB writes SQL into its JSON strings without escaping it. */
function withEscapedSql(text: string): string {
  const [, start, sql = '', end] = /^( +"(?:\w*condition\w*|sort_key)": )"(.*)"(,?)$/.exec(text) ?? [];
  const valid = !/["\\]/.test(sql.replace(/\\["\\/bfnrtu]/g, ''));
  return valid || /", ?"\w+":/.test(sql) ? text : start + JSON.stringify(sql) + end;
}
