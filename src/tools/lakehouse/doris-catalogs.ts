import { INTERNAL_CATALOG } from '../../engines/catalog';
import { CATALOG_NOT_EXTERNAL, CATALOG_NOT_FOUND } from '../../errors/reasons/operations';
import { SluiceError } from '../../errors/sluice-error';
import { sql } from '../../sql/template';
import type { Context } from '../child';
import { rightProbe } from '../evidence/probes';
import type { Row } from '../evidence/records';
import { read } from '../evidence/sources';

export const CATALOGS_READABLE = rightProbe('external_catalog_metadata_readable', sql`SHOW CATALOGS`);

export async function externalCatalog(context: Context, name: string): Promise<Row> {
  const rows = await read(context, 'SHOW CATALOGS', sql`SHOW CATALOGS`);
  const external = rows.filter((row) => row.catalog_name !== INTERNAL_CATALOG);
  return chooseCatalog(external, name, 'catalog_name');
}

export function chooseCatalog(rows: readonly Row[], name: string, key: string): Row {
  const found = rows.find((row) => row[key] === name);
  if (found) return found;
  const hint = rows.length > 0 ? `Pass one of: ${rows.map((row) => row[key]).join(', ')}.` : 'This account sees none.';
  if (name === INTERNAL_CATALOG) throw new SluiceError(CATALOG_NOT_EXTERNAL, `${name} is the server's own catalog.`, { hint });
  throw new SluiceError(CATALOG_NOT_FOUND, `No external catalog is named ${name}.`, { hint });
}
