import { LRUCache } from 'lru-cache';
import type { Reader, SchemaVersion } from '../../engines/catalog';
import type { SchemaIndex } from './schema-index';

/** Row counts drift without any change to the schema. */
const SIZES_LIFETIME_MS = 10 * 60_000;

interface Entry {
  version: SchemaVersion;
  index: Promise<SchemaIndex>;
}

/** A connection's schema indexes, one for each scope. Every use first asks the server whether the schema has changed. */
export class SchemaCache {
  private readonly entries = new LRUCache<string, Entry>({ max: 8, ttl: SIZES_LIFETIME_MS });

  /** `reader` must not be cancellable, because other callers may wait for the same index. */
  async current(reader: Reader): Promise<SchemaIndex> {
    const { catalog, database = reader.server.database, schema } = reader.scope;
    const key = JSON.stringify([catalog, database, schema]);
    // The version is read before the tables, so a change between the two is found by the next call.
    const version = await reader.server.catalog.schemaVersion(reader, this.entries.get(key)?.version);
    let entry = this.entries.get(key);
    if (entry?.version.fingerprint === version.fingerprint) entry.version = version;
    else this.entries.set(key, (entry = { version, index: load(reader) }));
    try {
      return await entry.index;
    } catch (error) {
      this.entries.delete(key);
      throw error;
    }
  }
}

async function load(reader: Reader): Promise<SchemaIndex> {
  const [{ SchemaIndex }, tables] = await Promise.all([import('./schema-index'), reader.server.catalog.describe(reader)]);
  return SchemaIndex.of(tables);
}
