import type { Scope } from '../../../engines/catalog';
import { unlessError } from '../../../engines/redis/errors';
import { asList, asRecord, asText, ErrorReply } from '../../../engines/redis/replies';
import type { RedisSession } from '../../../engines/redis/session';
import { withRedis } from '../../../runtime/redis/redis';
import { ownCommand } from '../../../sql/redis/dialect';
import { bytesOf, type Bytes } from '../../../sql/redis/quoting';
import type { Context } from '../../child';
import { rule } from '../../evidence/findings';
import { amount } from '../../evidence/records';
import { commandProbe } from '../../evidence/redis';
import { consult, warn } from '../../evidence/sources';
import { BEHIND, type Job, type JobSources } from './job';

const UNACKNOWLEDGED = rule('MESSAGES_NOT_ACKNOWLEDGED', 'low', 'Messages were delivered and not yet acknowledged');

const KEYS_A_SCAN = 1000;
const MOST_SCANS = 200;
const MOST_STREAMS = 1000;

export const STREAMS_READABLE = [commandProbe('SCAN', '0', 'COUNT', '1'), commandProbe('XINFO', 'GROUPS', '')];

export const REDIS_JOBS: JobSources = [[['consumer_group', 'routine_load'], consumerGroups]];

/** Here a table is a stream's key. Naming it spares the search for streams. */
function consumerGroups(context: Context, { database, table }: Scope & { table?: string }): Promise<Job[]> {
  const work = async (session: RedisSession) => {
    const streams = table === undefined ? await findStreams(context, session) : [bytesOf(table)];
    const replies = await session.send(streams.map((key) => ownCommand(['XINFO', 'GROUPS', key])));
    return replies.flatMap((reply, at) => {
      if (table === undefined && reply instanceof ErrorReply)
        return (warn(context, `Some streams were not read: ${reply.message}`), []);
      const stream = Buffer.from(streams[at]!, 'latin1').toString();
      return asList(asText(unlessError(reply))).map((group) => jobOf(context, stream, asRecord(group)));
    });
  };
  return consult(context, 'XINFO GROUPS', () => withRedis(context.database, { database }, work));
}

async function findStreams(context: Context, session: RedisSession): Promise<Bytes[]> {
  const streams = new Set<Bytes>();
  for (const node of await session.shards()) {
    let cursor = '0';
    for (let scans = 0; scans === 0 || (cursor !== '0' && scans < MOST_SCANS && streams.size < MOST_STREAMS); scans++) {
      const [reply] = await session.send([ownCommand(['SCAN', cursor, 'COUNT', String(KEYS_A_SCAN), 'TYPE', 'stream'])], {
        node,
      });
      const [next, keys = []] = asList(unlessError(reply));
      for (const key of asList(keys)) streams.add((key as Buffer).toString('latin1'));
      cursor = String(next);
    }
    if (cursor !== '0') warn(context, 'Not every key was searched for streams. Pass the key of one as table.');
  }
  return [...streams].sort();
}

function jobOf({ database }: Context, stream: string, group: ReturnType<typeof asRecord>): Job {
  const [lag, pending, consumers] = [group.lag, group.pending, group.consumers].map(amount);
  const name = String(group.name);
  const [key, quoted] = [stream, name].map(database.server.dialect.displayName);
  const fields = {
    job_type: 'consumer_group',
    job_id: name,
    table: stream,
    // Redis knows no lag before version 7, or once an unread message has been deleted.
    state: lag === null ? null : lag ? 'lagging' : 'active',
    lag,
    pending,
    consumers,
  };
  return {
    fields: { ...fields, last_delivered_id: group['last-delivered-id'] },
    feeds: (table) => table === stream,
    findings: [
      ...BEHIND(lag, `${quoted} on ${key}`, { lag, consumers }, 'Start more consumers, or find why these stopped reading.'),
      ...UNACKNOWLEDGED(
        pending,
        `${quoted} on ${key}`,
        { pending },
        `If their consumer is gone: XAUTOCLAIM ${key} ${quoted} rescuer 60000 0`,
      ),
    ],
  };
}
