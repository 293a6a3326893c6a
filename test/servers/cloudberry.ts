import pg from 'pg';
import { startPostgres } from './postgres';
import { findProgram } from './programs';

export const BANNERS = {
  cloudberry: 'PostgreSQL 14.4 (Apache Cloudberry 2.0.0-incubating build 1) on x86_64-pc-linux-gnu',
  greenplum6: 'PostgreSQL 9.4.26 (Greenplum Database 6.27.1 build dev) on x86_64-unknown-linux-gnu',
};

const TABLES = `
  CREATE TABLE sales (id int, region text, sold date)
    /*WITH (appendonly = true, orientation = column) DISTRIBUTED BY (region, id)*/;
  CREATE TABLE regions (name text) /*DISTRIBUTED REPLICATED*/;
  CREATE TABLE notes (body text) /*DISTRIBUTED RANDOMLY*/;
  INSERT INTO sales VALUES (1, 'north', '2025-01-02');`;
const REAL_VISITS = `CREATE TABLE visits (id int, day int) DISTRIBUTED BY (id)
  PARTITION BY RANGE (day) (START (0) END (20) EVERY (10))`;

const POLICIES = `
  CREATE TABLE pg_catalog.gp_distribution_policy (localoid oid, policytype "char", numsegments int, distkey int2vector);
  INSERT INTO gp_distribution_policy VALUES ('sales'::regclass, 'p', 3, '2 1'), ('regions'::regclass, 'r', 3, ''),
    ('notes'::regclass, 'p', 3, ''), ('visits'::regclass, 'p', 3, '1');
  CREATE SCHEMA gp_toolkit; CREATE VIEW gp_toolkit.gp_bloat_diag AS SELECT 1 AS one;`;

const CATALOGS = {
  cloudberry: `
    CREATE ACCESS METHOD ao_column TYPE TABLE HANDLER heap_tableam_handler; ALTER TABLE sales SET ACCESS METHOD ao_column;
    CREATE TABLE visits (id int, day int) PARTITION BY RANGE (day);
    CREATE TABLE visits_1_prt_1 PARTITION OF visits FOR VALUES FROM (0) TO (10);
    CREATE TABLE visits_1_prt_2 PARTITION OF visits FOR VALUES FROM (10) TO (20);`,
  // A function of a row reads as a column of it, which pg_class cannot be given.
  greenplum6: `
    CREATE FUNCTION relstorage(pg_class) RETURNS "char" LANGUAGE sql
      AS $$SELECT CASE $1.relname WHEN 'sales' THEN 'c' ELSE 'h' END::"char"$$;
    CREATE TABLE visits (id int, day int);
    CREATE TABLE visits_1_prt_1 () INHERITS (visits);
    CREATE TABLE visits_1_prt_2 () INHERITS (visits);
    CREATE TABLE pg_catalog.pg_partition AS
      SELECT 'visits'::regclass::oid AS parrelid, 'r'::"char" AS parkind, 0 AS parlevel,
        false AS paristemplate, '2'::int2vector AS paratts;
    CREATE TABLE pg_catalog.pg_partition_rule AS SELECT inhrelid AS parchildrelid FROM pg_inherits;`,
};

/** Cloudberry cannot be installed, so this is a real PostgreSQL with its banner and its catalogs. Greenplum 6's base is 9.5. */
export async function startCloudberry(kind = 'cloudberry') {
  const program = findProgram(kind === 'greenplum6' ? 'postgres95' : 'postgres');
  const server = await startPostgres({ program, fixture: false, password: 'md5', settings: { allow_system_table_mods: 'on' } });
  await server.admin(`${TABLES} ${CATALOGS[kind]} ${POLICIES}
    ALTER FUNCTION pg_catalog.version() RENAME TO own_version;
    CREATE FUNCTION pg_catalog.version() RETURNS text LANGUAGE sql STABLE AS $$SELECT '${BANNERS[kind]}'::text$$`);
  return { ...server, engine: 'cloudberry' };
}

/** The same tables on a real cluster, in a database that is made for the run and dropped after it. */
export async function useRealCloudberry(address) {
  const url = Object.assign(new URL(address), { pathname: `sluice_test_${process.pid}` });
  async function run(connectionString, sql) {
    const client = new pg.Client({ connectionString });
    await client.connect();
    await client.query(sql).finally(() => client.end());
  }
  await run(address, `CREATE DATABASE ${url.pathname.slice(1)}`);
  await run(url.href, TABLES.replace(/\/\*|\*\//g, '') + REAL_VISITS);
  return { url: url.href, stop: () => run(address, `DROP DATABASE ${url.pathname.slice(1)}`) };
}
