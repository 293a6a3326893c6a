import { POSTGRES_FAMILY } from '../../engines/session';
import { statementProbe } from '../../runtime/capabilities/probe';
import { sql } from '../../sql/template';
import type { Context, Variant } from '../child';
import { conditionProbe } from '../evidence/probes';

const PGVECTOR = conditionProbe(
  'pgvector_installed',
  sql`SELECT EXISTS (SELECT 1 FROM pg_extension WHERE extname = 'vector')`,
  { status: 'unsupported', reason_code: 'PROBE_OBJECT_OR_SYNTAX_UNSUPPORTED', limitation: 'This database lacks pgvector.' },
  () => 'CREATE EXTENSION vector;',
);

export const ANN_READY = statementProbe('ann_index', () => sql`SELECT l2_distance_approximate([0.0], [0.0])`);

export const DORIS_4 = { engines: ['doris'], versions: ['>=4.0.0'] } as const;

export function vectorVariants<Arguments, Data>(
  run: (args: Arguments, context: Context) => Promise<Data>,
): Variant<Arguments, Data>[] {
  return [
    { name: 'pgvector', engines: POSTGRES_FAMILY, probes: [PGVECTOR], run },
    { name: 'ann_index', ...DORIS_4, probes: [ANN_READY], run },
  ];
}
