import { asList } from '../../../engines/redis/replies';
import { ARGUMENT_INVALID } from '../../../errors/reasons/calls';
import { EVIDENCE_UNAVAILABLE } from '../../../errors/reasons/operations';
import { SluiceError } from '../../../errors/sluice-error';
import { askRedis } from '../../../runtime/redis/redis';
import { foreignText } from '../../evidence/foreign-text';
import { livePage } from '../../evidence/live-page';
import { commandProbe, readEveryNode } from '../../evidence/redis';
import type { SlowQueryVariant } from './shape';

const MOST_ENTRIES = '10000';
/** After these commands comes a subcommand. After most others comes a key. */
const HAS_SUBCOMMAND = /^(acl|client|cluster|config|debug|function|memory|module|object|script|xinfo|xgroup)$/i;
const TAKES_NO_KEY = /^(auth|hello|migrate|eval|eval_ro|echo|ping|publish)$/i;

export const redisSlowQueries: SlowQueryVariant = {
  name: 'slow_log',
  engines: ['redis'],
  probes: [commandProbe('SLOWLOG', 'GET', '1')],
  async run(args, context) {
    if ((args.user ?? args.database) !== undefined || args.order_by === 'total') {
      throw new SluiceError(ARGUMENT_INVALID, 'The slow log keeps single runs, with no user or database.', {
        hint: 'Leave user, database and order_by out.',
      });
    }
    const { database } = context;
    const since = args.window_minutes ? Number(asList(await askRedis(database, ['TIME']))[0]) - args.window_minutes * 60 : 0;
    const nodes = await readEveryNode(context, EVIDENCE_UNAVAILABLE, 'SLOWLOG', 'GET', MOST_ENTRIES);
    const entries = nodes.flatMap(({ address, reply }) =>
      asList(reply).flatMap((entry) => {
        const [id, time, microseconds, command = [], , client] = asList(entry);
        const [name = '', ...rest] = asList(command).map(String);
        // Arguments are other clients' values and passwords, so no more than the key or the subcommand is shown.
        const shown = TAKES_NO_KEY.test(name) || (database.confinement && !HAS_SUBCOMMAND.test(name)) ? 0 : 1;
        const words = [
          name,
          ...rest.slice(0, shown).map(database.server.dialect.displayName),
          ...(rest.length > shown ? ['?'] : []),
        ];
        const item = {
          query_id: String(id),
          time: new Date(Number(time) * 1000).toISOString(),
          duration_ms: Number(microseconds) / 1000,
          ...(nodes.length > 1 && { node: address }),
          client: foreignText(context, client),
          sql: foreignText(context, words.join(' ')) ?? '',
        };
        return Number(time) >= since && item.duration_ms >= args.min_duration_ms ? item : [];
      }),
    );
    const note = `The newest commands that took longer than slowlog-log-slower-than, and at least ${args.min_duration_ms} ms.`;
    return {
      ...livePage(
        entries.sort((a, b) => b.duration_ms - a.duration_ms),
        args,
      ),
      window_applied: true,
      note,
    };
  },
};
