import { infoFields, type TextReply } from '../../engines/redis/replies';
import type { RedisNode } from '../../engines/redis/session';
import { messageOf, type Reason } from '../../errors/sluice-error';
import { probeTimeout, type Probe } from '../../runtime/capabilities/probe';
import { askEveryNode, askRedis } from '../../runtime/redis/redis';
import { commandName } from '../../sql/redis/dialect';
import type { Context } from '../child';
import { consult, gather } from './sources';

export function commandProbe(...command: string[]): Probe {
  const name = commandName(command);
  return {
    id: `${name.replace('|', '_')}_allowed`,
    async run(database) {
      try {
        await askRedis(database, command, { timeout_ms: probeTimeout(database) });
      } catch (error) {
        // A complaint about the key shows that the command itself is allowed.
        if (!/no such key|permissions to access/.test(messageOf(error))) throw error;
      }
    },
    remedy: ({ user }, failure) => (failure === 'denied' ? `ACL SETUSER ${user} +${name}` : undefined),
  };
}

export const INFO_ALLOWED = commandProbe('INFO', 'server');

/** Each node of a cluster is a source of its own. */
export async function readEveryNode(context: Context, reason: Reason, ...command: string[]) {
  const answers = await askEveryNode(context.database, command);
  const sources = answers.map(({ error, reply = null, ...node }) => () => {
    const source = `${commandName(command).replace('|', ' ').toUpperCase()}${answers.length > 1 ? ` at ${node.address}` : ''}`;
    return consult(context, source, async (): Promise<(RedisNode & { reply: TextReply })[]> => {
      if (error) throw error;
      return [{ ...node, reply }];
    });
  });
  return gather(context, reason, sources);
}

export async function infoOfNodes(context: Context, reason: Reason) {
  const answers = await readEveryNode(context, reason, 'INFO');
  return answers.map(({ address, role, reply }) => ({ role, node_id: address, host: hostOf(address), info: infoFields(reply) }));
}

export const hostOf = (address: string) => address.slice(0, address.lastIndexOf(':'));

/** Reads `a=1,b=2`, or the same with spaces. */
export function pairsIn(text: string | undefined, separator: string): Partial<Record<string, string>> {
  return Object.fromEntries((text ?? '').split(separator).map((pair) => [pair.split('=')[0], pair.slice(pair.indexOf('=') + 1)]));
}
