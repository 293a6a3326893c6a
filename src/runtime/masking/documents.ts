import { parseTree, type Node, type ParseError } from 'jsonc-parser';
import { MASKED, type MaskRules } from './rules';

/** A quoted key before a colon or hstore's arrow, however often the text around it has been quoted again. */
const KEY = /"(?=((?:[^"\\]|\\+[^"\\]){1,256})[\\"]*"\s*(?::|=>))/g;
const LOOSE_KEY = /[{,][\s\\"']{0,40}([\p{L}\p{N}_-]{2,40})[\s\\"']{0,8}[:=]/gu;

/**
 * Masks the values under sensitive keys in text that holds JSON, and leaves every other character as it is. Text that holds such
 * a key but does not parse, as when it was cut or stands inside an array, a row or another key, is masked whole.
 */
export function maskDocument(text: string, rules: MaskRules, found: (key: string) => void): string {
  const firstKey = sensitiveKeyIn(text, rules);
  if (firstKey === undefined) return text;
  const tree = parsed(text);
  const hidden: Node[] = [];
  for (const pending = tree ? [tree] : []; pending.length > 0;) {
    const node = pending.pop()!;
    const [name, value] = node.type === 'property' ? node.children! : [undefined, node];
    if (name && sensitiveKeyIn(name.value, rules) !== undefined) return (found(firstKey), MASKED);
    const inString = () => (value!.type === 'string' ? sensitiveKeyIn(value!.value, rules) : undefined);
    const key = name && rules.hidesField(name.value) ? (name.value as string) : inString();
    if (key === undefined) for (const child of value!.children ?? []) pending.push(child);
    else if (value!.type !== 'null' && value!.type !== 'boolean') {
      hidden.push(value!);
      found(key);
    }
  }
  if (!tree) return (found(firstKey), MASKED);
  let [result, from] = ['', 0];
  for (const { offset, length } of hidden.sort((a, b) => a.offset - b.offset)) {
    result += `${text.slice(from, offset)}"${MASKED}"`;
    from = offset + length;
  }
  return result + text.slice(from);
}

/** Whether JSON has a sensitive key: anywhere, or only beneath `key`. */
export function holdsSensitiveKey(text: string, key: string | undefined, rules: MaskRules): boolean {
  const tree = key === undefined ? undefined : parsed(text);
  const parts: string[] = [];
  for (const pending = tree ? [tree] : []; pending.length > 0;) {
    const { type, children = [] } = pending.pop()!;
    const [name, value] = children;
    if (type === 'property' && name!.value === key) parts.push(text.slice(value!.offset, value!.offset + value!.length));
    else for (const child of children) pending.push(child);
  }
  return (parts.length > 0 ? parts : [text]).some((part) => sensitiveKeyIn(part, rules) !== undefined);
}

/**
 * Whether text that a function has changed still shows JSON that may be sensitive: a piece that starts inside an object, or a
 * sensitive key that has lost its quotes or the capitals between its words.
 */
export function showsRemains(text: string, rules: MaskRules): boolean {
  return hasRemains(text, rules) || (text.match(TEXT_AS_BYTES) ?? []).some((bytes) => hasRemains(decoded(bytes), rules));
}

/** Bytes are shown in hexadecimal. Those that start like a text are read as one. */
const TEXT_AS_BYTES = /(?:0x|\\x)(?:0[9ad]|[2-7][\da-f]){4}[\da-f]*/gi;

export const decoded = (cell: string) =>
  cell.match(TEXT_AS_BYTES)?.[0] === cell ? Buffer.from(cell.slice(2), 'hex').toString() : cell;

/** Whether a message or a constant has a part of such JSON in it. */
export const quotesDocument = (text: string, rules: MaskRules) =>
  sensitiveKeyIn(text, rules) !== undefined || showsRemains(text, rules);

function hasRemains(text: string, rules: MaskRules): boolean {
  const opening = text.indexOf('{');
  if (/\w\\*":\s?\\*["\d[{]|^\s?:\s?"|"\}/.test(opening < 0 ? text : text.slice(0, opening + 1))) return true;
  if (opening < 0) return false;
  for (const [, key] of text.slice(opening).matchAll(LOOSE_KEY)) {
    if (rules.hidesField(key!)) return true;
    if (!/^[a-z]{4,24}\d?$/i.test(key!)) continue;
    for (let at = 2; at < key!.length - 1; at++) if (rules.hidesField(`${key!.slice(0, at)}_${key!.slice(at)}`)) return true;
  }
  return false;
}

function sensitiveKeyIn(text: string, rules: MaskRules): string | undefined {
  if (!text.includes('"')) return undefined;
  for (const [, written] of text.matchAll(KEY)) {
    const key = written!.replace(/\\+u([\da-f]{4})/gi, (_, code) => String.fromCharCode(parseInt(code, 16)));
    if (rules.hidesField(key)) return key;
  }
  return undefined;
}

function parsed(text: string): Node | undefined {
  const errors: ParseError[] = [];
  try {
    const tree = parseTree(text, errors, { disallowComments: true });
    return errors.length === 0 ? tree : undefined;
  } catch {
    // Nested deeper than the stack.
    return undefined;
  }
}
