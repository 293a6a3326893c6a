import * as z from 'zod';
import { database, distinct, name, schema } from '../arguments';
import type { Context } from '../child';
import { findings, type Finding } from '../evidence/findings';
import { livePage } from '../evidence/live-page';
import { defineOperation, ON_DORIS, ON_POSTGRES } from '../evidence/operation';
import { POSTGRES_12 } from '../evidence/probes';
import { among, fields, type Fields } from '../evidence/records';
import { listOf, paging } from '../lists';
import { dorisViews, VIEW_TASKS_READABLE } from './materialized-views/doris';
import { postgresViews } from './materialized-views/postgres';

const input = z.strictObject({
  database,
  schema,
  view: name.optional(),
  states: distinct(name).optional(),
  include_refresh_history: z.boolean().optional(),
  ...paging,
});

export type ViewArguments = z.output<typeof input>;
export type ViewStatus = Fields & { findings: Finding[] };

export const getMaterializedViewStatus = defineOperation({
  name: 'get_materialized_view_status',
  title: 'Materialized views',
  description: 'Materialized views, their refreshes, and which are stale.',
  input,
  output: listOf(fields).extend({ findings }),
  variants: [
    { ...ON_POSTGRES, name: 'materialized_view_comparison', probes: [POSTGRES_12], run: listing(postgresViews) },
    { ...ON_DORIS, name: 'materialized_view_metadata', probes: [VIEW_TASKS_READABLE], run: listing(dorisViews) },
  ],
});

function listing(views: (context: Context, args: ViewArguments) => Promise<ViewStatus[]>) {
  return async (args: ViewArguments, context: Context) => {
    const all = (await views(context, args)).filter((view) => among(args.states, view.state, view.refresh_state));
    const items = all.map(({ findings, ...view }) => view);
    return { ...livePage(items, args), findings: all.flatMap((view) => view.findings) };
  };
}
