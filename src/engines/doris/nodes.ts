import { sql } from '../../sql/template';
import type { Reader } from '../catalog';
import { unlessRefused } from '../refusals';
import { fieldsOf, isYes, type Fields } from './records';
import { dorisVersion } from './version';

/** The distinct versions of the living nodes. A node whose version cannot be read counts as `unknown`. */
export interface NodeVersions {
  readonly master: string | undefined;
  readonly followers: string[];
  readonly backends: string[];
  readonly mixed: boolean;
}

/** For an account that may not list nodes, the connected FE's version stands for the cluster's. */
export async function nodeVersions(reader: Reader): Promise<NodeVersions> {
  const frontends = await unlessRefused(fieldsOf(reader, sql`SHOW FRONTENDS`));
  const backends = await unlessRefused(fieldsOf(reader, sql`SHOW BACKENDS`));
  const alive = (node: Fields) => node.alive === undefined || isYes(node.alive);
  const versions = (nodes: Fields[] = []) =>
    [...new Set(nodes.filter(alive).map((node) => dorisVersion(node.version ?? '') ?? 'unknown'))].sort();
  const master = versions(frontends?.filter((node) => isYes(node.ismaster))).find((version) => version !== 'unknown');
  const all = [...(frontends ?? []), ...(backends ?? [])];
  return {
    master: master ?? reader.server.version,
    followers: versions(frontends?.filter((node) => !isYes(node.ismaster))),
    backends: versions(backends),
    mixed: versions(all).filter((version) => version !== 'unknown').length > 1,
  };
}
