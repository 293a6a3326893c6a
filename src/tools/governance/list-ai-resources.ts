import * as z from 'zod';
import { isSecretName } from '../../engines/doris/listings';
import { fieldsOf } from '../../engines/doris/records';
import { sql } from '../../sql/template';
import { pattern } from '../arguments';
import { defineChild } from '../child';
import { grant, rightProbe } from '../evidence/probes';
import { listOf, namedPage, paging } from '../lists';

const RESOURCES = sql`SHOW RESOURCES`;

/** Only these are shown, so that a key under a new name cannot slip out. */
const SETTINGS = /^(temperature|max_tokens?|max_retries|retry_delay_second|dimensions|anthropic_version|validity_check)$/;

export const listAiResources = defineChild({
  name: 'list_ai_resources',
  title: 'List AI resources',
  description: "The outside models behind Doris's AI functions, and whether this connection may call them. Never a key.",
  input: z.strictObject({ pattern, ...paging }),
  output: listOf(
    z.object({
      name: z.string(),
      provider: z.string().nullable(),
      model: z.string().nullable(),
      endpoint: z.string().nullable(),
      has_key: z.boolean(),
      settings: z.record(z.string(), z.string()),
    }),
  ).extend({ ai_functions_allowed: z.boolean(), max_calls: z.int().nullable() }),
  variants: [
    {
      name: 'ai_resources',
      engines: ['doris'],
      versions: ['>=4.0.0'],
      probes: [rightProbe('ai_resources_readable', RESOURCES, grant("USAGE_PRIV ON RESOURCE '%'"))],
      async run(args, context) {
        const { database } = context;
        const rows = (await fieldsOf(database.reader(), RESOURCES)).filter((row) => /^(ai|llm)$/i.test(row.resourcetype ?? ''));
        const resources = [...Map.groupBy(rows, (row) => row.name ?? '')].map(([name, properties]) => {
          const entries = properties.map(
            ({ item = '', value = '' }) => [item.toLowerCase().replace(/^(ai|llm)\./, ''), value] as const,
          );
          const values = new Map(entries);
          return {
            name,
            provider: values.get('provider_type') ?? null,
            model: values.get('model_name') ?? null,
            // An account or a key can stand before the host or in the query.
            endpoint: values.get('endpoint')?.replace(/(?<=\/\/)[^/]*@|[?#].*/gs, '') ?? null,
            has_key: entries.some(([item, value]) => isSecretName(item) && !SETTINGS.test(item) && value !== ''),
            settings: Object.fromEntries(entries.filter(([item]) => SETTINGS.test(item))),
          };
        });
        const { aiFunctions } = database.connection.settings;
        return {
          ...namedPage(resources, args, context),
          ai_functions_allowed: !!aiFunctions,
          max_calls: aiFunctions?.maxCalls ?? null,
        };
      },
    },
  ],
});
