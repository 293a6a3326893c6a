import { parseTree, type Node, type ParseError } from 'jsonc-parser';
import { MASKED, type MaskRules } from './rules';

/** A quoted key before a colon or hstore's arrow, however often the text around it has been quoted again. */
const KEY = /"(?=((?:[^"\\]|\\+[^"\\]){1,256})[\\"]*"\s*(?::|=>))/g;

/**
 * Masks the values under sensitive keys in text that holds JSON, and leaves every other character as it is. Text that holds such
 * a key but does not parse, as when it was cut or stands inside an array or a row, is masked whole.
 */
export function maskDocument(text: string, rules: MaskRules, found: (key: string) => void): string {
  const firstKey = sensitiveKeyIn(text, rules);
  if (firstKey === undefined) return text;
  const tree = parsed(text);
  const hidden: Node[] = [];
  for (const pending = tree ? [tree] : []; pending.length > 0;) {
    const node = pending.pop()!;
    const [name, value] = node.type === 'property' ? node.children! : [undefined, node];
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
