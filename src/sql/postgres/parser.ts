import type { Node, RawStmt, ScanToken } from 'libpg-query';
import { messageOf } from '../../errors/sluice-error';
import { syntaxError } from '../refusal';
import { admitOperatorRuns } from './operator-runs';

export interface PostgresParser {
  parse(text: string): RawStmt[];
  /** Token offsets count UTF-8 bytes, like the locations in a tree. */
  scan(text: string): ScanToken[];
}

/** The server's own grammar, as WebAssembly. */
export async function loadParser(): Promise<PostgresParser> {
  const library = await import('libpg-query');
  await library.loadModule();

  function reportingSyntax<T>(read: (text: string) => T[] | undefined): (text: string) => T[] {
    return (text) => {
      admitOperatorRuns(text);
      try {
        return (text.trim() && read(text)) || [];
      } catch (error) {
        const characters = library.hasSqlDetails(error) ? error.sqlDetails!.cursorPosition : 0;
        throw syntaxError(text, offsetOfCharacter(text, characters), messageOf(error).slice(0, 300));
      }
    };
  }
  return {
    parse: reportingSyntax((text) => library.parseSync(text).stmts),
    scan: reportingSyntax((text) => library.scanSync(text).tokens),
  };
}

export function offsetOfByte(text: string, bytes = 0): number {
  return Buffer.from(text).toString('utf8', 0, Math.max(bytes, 0)).length;
}

/** PostgreSQL counts error positions in code points. */
export function offsetOfCharacter(text: string, characters: number): number {
  return [...text].slice(0, characters).join('').length;
}

/** The parts of a dotted name; `*` and subscripts give `undefined`. */
export function nameParts(nodes: readonly Node[] = []): (string | undefined)[] {
  return nodes.map((node) => ('String' in node ? node.String.sval : undefined));
}

/** Visits every object in a tree with the key that holds it. It keeps its own stack, as trees can be thousands deep. */
export function walk(tree: object, visit: (key: string, node: object) => void): void {
  const pending = [tree as Record<string, unknown>];
  for (let parent = pending.pop(); parent; parent = pending.pop()) {
    if (Array.isArray(parent)) {
      for (let index = parent.length - 1; index >= 0; index--) if (typeof parent[index] === 'object') pending.push(parent[index]);
      continue;
    }
    for (const key in parent) {
      const child = parent[key];
      if (typeof child !== 'object' || child === null) continue;
      visit(key, child);
      pending.push(child as Record<string, unknown>);
    }
  }
}
