import type { Node } from 'yaml';
import type * as z from 'zod';
import { ALIAS_LIMIT, DEPTH_LIMIT, DUPLICATE_KEY, SEVERAL_DOCUMENTS, STRING_LIMIT } from '../../../errors/reasons/semantic';
import { SluiceError, type Reason } from '../../../errors/sluice-error';
import { parseYaml } from '../../../plan/text/yaml';

const [MOST_DEPTH, MOST_ALIASES, MOST_STRING_BYTES] = [32, 32, 16 * 1024];
const TOO_DEEP = `This is nested more than ${MOST_DEPTH} deep.`;

export type Path = readonly PropertyKey[];

/** A YAML or JSON file that still knows the line of each of its values. */
export interface SourceFile {
  readonly value: unknown;
  problem(reason: Reason, path: Path, message: string): SluiceError;
  /** The value at `path`, checked against a schema. */
  checked<T>(schema: z.ZodType<T>, value: unknown, reason: Reason, path?: Path): T;
}

export async function parseFile(file: string, text: string, malformed: Reason): Promise<SourceFile> {
  const yaml = await import('yaml');
  const lineCounter = new yaml.LineCounter();
  const at = (reason: Reason, offset: number, message: string) => {
    const line = Math.max(1, lineCounter.linePos(offset).line);
    return new SluiceError(reason, `${file}:${line}: ${message.slice(0, 300)}`, { file, line });
  };
  // The parser's own check for repeated keys takes quadratic time, so they are sought below.
  const document = await parseYaml(text, { lineCounter, merge: true, uniqueKeys: false });
  if (!document) throw at(DEPTH_LIMIT, 0, TOO_DEEP);
  const [error] = document.errors;
  if (error?.code === 'MULTIPLE_DOCS') throw at(SEVERAL_DOCUMENTS, error.pos[0], 'A file may hold only one document.');
  if (error) throw at(error.code === 'RESOURCE_EXHAUSTION' ? DEPTH_LIMIT : malformed, error.pos[0], error.message);

  let aliases = 0;
  const startOf = (node: unknown) => (node as Node | null)?.range?.[0] ?? 0;
  yaml.visit(document, (_, node, ancestors) => {
    const refuse = (reason: Reason, message: string) => at(reason, startOf(node), message);
    if (yaml.isAlias(node)) {
      if (++aliases > MOST_ALIASES) throw refuse(ALIAS_LIMIT, `There are more than ${MOST_ALIASES} aliases.`);
      const anchored = node.resolve(document);
      if (!anchored || ancestors.includes(anchored)) throw refuse(malformed, `The alias ${node.source} has no finished anchor.`);
    }
    if (yaml.isCollection(node) && ancestors.filter(yaml.isCollection).length >= MOST_DEPTH) {
      throw refuse(DEPTH_LIMIT, TOO_DEEP);
    }
    if (yaml.isScalar(node) && Buffer.byteLength(node.source ?? '') > MOST_STRING_BYTES)
      throw refuse(STRING_LIMIT, 'This text is over 16 KiB.');
    const keys = new Set<string>();
    for (const { key } of yaml.isMap(node) ? node.items : []) {
      if (keys.size === keys.add(String(key)).size) throw at(DUPLICATE_KEY, startOf(key), `The key ${String(key)} is repeated.`);
    }
  });

  /** A mapping's entry starts at its key. What is missing is reported where its parent starts. */
  const offsetOf = (path: Path): number => {
    if (path.length === 0) return startOf(document.contents);
    const parent = document.getIn(path.slice(0, -1), true);
    const last = path.at(-1);
    const node = yaml.isMap(parent)
      ? parent.items.find(({ key }) => String(key) === last)?.key
      : yaml.isSeq(parent) && parent.items[Number(last)];
    return node ? startOf(node) : offsetOf(path.slice(0, -1));
  };
  const problem: SourceFile['problem'] = (reason, path, message) => at(reason, offsetOf(path), message);
  let value: unknown;
  try {
    value = document.toJS();
  } catch (thrown) {
    throw at(thrown instanceof ReferenceError ? ALIAS_LIMIT : malformed, 0, (thrown as Error).message);
  }
  return {
    value,
    problem,
    checked(schema, part, reason, path = []) {
      const { data, error } = schema.safeParse(part, { reportInput: true });
      if (!error) return data;
      // A misspelt key also shows as a missing one, and the misspelling is the better pointer.
      const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0]!;
      const full = [...path, ...issue.path];
      const message = `${full.join('.') || 'The file'}: ${issue.input === undefined ? 'is required' : issue.message}.`;
      throw problem(reason, issue.code === 'unrecognized_keys' ? [...full, issue.keys[0]!] : full, message);
    },
  };
}
