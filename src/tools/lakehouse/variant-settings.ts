import gte from 'semver/functions/gte';
import type { TableColumn, TableDetail } from '../../engines/catalog';
import { propertiesIn } from '../../engines/doris/properties';
import type { Context } from '../child';
import { definitionOf } from '../evidence/doris-definition';
import { amount, isTrue, type Fields } from '../evidence/records';

/** How Doris stores a VARIANT column, from its type and its table's properties. */
export async function variantSettings(context: Context, table: TableDetail, { type }: TableColumn): Promise<Fields> {
  const definition = await definitionOf(context, table);
  // Another column's own properties stand before the table's.
  const settings = {
    ...propertiesIn(definition.slice(Math.max(definition.search(/\)\s*ENGINE\s*=/i), 0))),
    ...propertiesIn(type),
  };
  const sparse = isTrue(settings.variant_enable_typed_paths_to_sparse) || Number(settings.variant_sparse_hash_shard_count) > 1;
  const mode = isTrue(settings.variant_enable_doc_mode) ? 'doc' : sparse ? 'sparse' : 'default';
  const { version } = context.database.server;
  const advanced = version !== undefined && gte(version, '4.1.0');
  const counts = ['max_subcolumns_count', 'sparse_hash_shard_count', 'doc_hash_shard_count', 'doc_materialization_min_rows'];
  const supported = ['storage_v3', 'sparse_sharding', 'sparse_cache', 'doc_mode'].map((feature) => [
    `${feature}_supported`,
    advanced,
  ]);
  const typed = type.matchAll(/['"`]([^'"`]+)['"`]\s*:\s*(\w+(?:\([^)]*\)|<[^<>]*>)?)/g);
  return {
    typed_paths: [...typed].map(([, path, type]) => ({ path, type })),
    configuration: {
      mode,
      storage_format: settings.storage_format ?? null,
      storage_v3: settings.storage_format?.toUpperCase() === 'V3',
      ...Object.fromEntries(counts.map((key) => [key, amount(settings[`variant_${key}`])])),
      typed_paths_to_sparse: isTrue(settings.variant_enable_typed_paths_to_sparse),
      flatten_nested: isTrue(settings.variant_enable_flatten_nested),
    },
    advanced_capabilities: { detected_server_version: version ?? null, ...Object.fromEntries(supported), configured_mode: mode },
  };
}
