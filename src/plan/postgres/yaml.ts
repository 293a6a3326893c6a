import type { Draft } from '../model';
import { MAX_LEVELS, tooDeep, unreadable } from '../refusals';
import { objectsIn } from '../text/fields';
import { indentOf, isBlank, joined, type Line } from '../text/frames';
import { parseYaml } from '../text/yaml';
import { flatten } from '../tree';
import { readPostgresStructure } from './structured';

export async function readPostgresYaml(lines: Line[]): Promise<Draft> {
  if (lines.some(({ text }) => indentOf(text) > MAX_LEVELS * 4 + 8)) throw tooDeep();
  const text = joined(lines);
  const document = await parseYaml(text, { uniqueKeys: false });
  if (!document || document.errors[0]?.code === 'RESOURCE_EXHAUSTION')
    throw tooDeep('The YAML is nested too deeply; use FORMAT JSON.');
  const [error] = document.errors;
  const line = error && lines[text.slice(0, error.pos[0]).split('\n').length - 1];
  if (line && line !== lines.findLast((other) => !isBlank(other))) throw unreadable(line, 'is not valid YAML');
  const draft = readPostgresStructure(objectsIn(document.toJS({ maxAliasCount: 0 }))[0] ?? {}, 'yaml');
  const starts = lines.filter(({ text }) => /^[ -]*Node Type:/.test(text));
  flatten(draft.roots).forEach((node, index) => (node.row = starts[index]?.row));
  return line ? { ...draft, partial: `The YAML breaks off at line ${line.number}.` } : draft;
}
