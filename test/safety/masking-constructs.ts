/** Less usual ways to keep a value and to reach it. Every sensitive value holds "leak". */
export const CONSTRUCTS = {
  postgres: `
    CREATE TYPE party AS (label text, how contact); CREATE DOMAIN checked_contact AS contact; CREATE DOMAIN settings AS jsonb;
    CREATE DOMAIN email_address AS text; CREATE TYPE tagged AS (label text, body jsonb);
    CREATE TABLE typed (party party, checked checked_contact, several checked_contact[], settings settings,
      reply_to email_address, tagged tagged, owner renamed);
    INSERT INTO typed VALUES (('a', ('Oslo', 'leak')), ('Oslo', 'leak'), ARRAY[('Oslo', 'leak')::checked_contact],
      '{"token": "leak"}', 'leak', ('a', '{"token": "leak"}'), NULL);
    CREATE TABLE parted (id int, email text) PARTITION BY LIST (id); CREATE TABLE part_one (email text, id int);
    ALTER TABLE parted ATTACH PARTITION part_one FOR VALUES IN (1); INSERT INTO parted VALUES (1, 'leak');
    CREATE TABLE elder (label text); CREATE TABLE heir (email text) INHERITS (elder); INSERT INTO heir VALUES ('a', 'leak');
    CREATE FUNCTION listed_people() RETURNS SETOF people LANGUAGE sql STABLE AS 'SELECT * FROM people';
    CREATE FUNCTION ping(n int) RETURNS text LANGUAGE plpgsql AS
      'BEGIN IF n > 0 THEN RETURN pong(n - 1); END IF; RETURN address_of(1); END';
    CREATE FUNCTION pong(n int) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN ping(n); END';
    CREATE SCHEMA crm; CREATE TABLE crm.elder AS SELECT 'leak' AS email;
    CREATE VIEW crm.orders AS SELECT email AS note FROM people;
    CREATE FUNCTION crm_note() RETURNS text LANGUAGE sql STABLE SET search_path = crm, public AS 'SELECT note FROM orders';
    CREATE FUNCTION crm_first() RETURNS text LANGUAGE sql STABLE SET search_path = crm AS 'SELECT email FROM elder';
    CREATE FUNCTION crm_name() RETURNS text LANGUAGE sql STABLE SET search_path = crm, public AS 'SELECT name FROM people';
    CREATE FUNCTION defaulted(v text DEFAULT address_of(1)) RETURNS text LANGUAGE sql STABLE AS 'SELECT v';
    CREATE FUNCTION lookup(int, int) RETURNS text LANGUAGE sql STABLE AS 'SELECT address_of($1)';
    CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, FUNCTION = lookup);
    CREATE FUNCTION contact_of(int) RETURNS contact LANGUAGE sql STABLE AS 'SELECT name, email FROM people WHERE id = $1';
    CREATE TYPE boxed AS (v text); CREATE FUNCTION boxing(int) RETURNS boxed LANGUAGE sql STABLE AS 'SELECT address_of($1)';
    CREATE CAST (int AS boxed) WITH FUNCTION boxing(int);
    CREATE FUNCTION swapped_rows(given text) RETURNS TABLE (email text, name text, extra text) LANGUAGE plpgsql STABLE AS
      'BEGIN RETURN QUERY SELECT p.name, p.email, given FROM people p; END';
    CREATE FUNCTION twice() RETURNS TABLE (a text, b text) LANGUAGE plpgsql STABLE AS
      'BEGIN RETURN QUERY SELECT name, email FROM people; a := address_of(1); RETURN NEXT; END';
    ALTER DATABASE shop SET app.jwt_secret = 'leak'; ALTER DATABASE shop SET app.region = 'north';
    CREATE ROLE tuned; ALTER ROLE tuned SET work_mem = '8MB'; CREATE ROLE signer; ALTER ROLE signer SET app.api_key = 'leak';
    CREATE VIEW exported AS SELECT query_to_xml('SELECT email FROM people', true, false, '') AS x`,
  mysql: `
    CREATE TABLE hiding (id int, email varchar(9) INVISIBLE, copy varchar(9) AS (email) VIRTUAL INVISIBLE);
    INSERT INTO hiding (id, email) VALUES (1, 'leak');
    CREATE FUNCTION remember() RETURNS int READS SQL DATA BEGIN SELECT email INTO @kept FROM people WHERE id = 1; RETURN 1; END;
    CREATE FUNCTION recall() RETURNS text NO SQL RETURN concat_ws(0, @kept);
    CREATE PROCEDURE fetch_address(OUT v text) SELECT email INTO v FROM people WHERE id = 1;
    CREATE FUNCTION by_procedure() RETURNS text READS SQL DATA BEGIN DECLARE v text; CALL fetch_address(v); RETURN v; END;
    CREATE FUNCTION by_cursor() RETURNS text READS SQL DATA
      BEGIN DECLARE v text; DECLARE c CURSOR FOR SELECT email FROM people; OPEN c; FETCH c INTO v; RETURN v; END`,
  'only mariadb': `
    CREATE TABLE versioned (label text, email text) WITH SYSTEM VERSIONING; INSERT INTO versioned VALUES ('a', 'leak')`,
};

/** Each statement with a letter a column: M where it is masked. */
export const CONSTRUCT_FLOWS = {
  all: {
    'SELECT c FROM (SELECT name AS c FROM people) a NATURAL RIGHT JOIN (SELECT email AS c FROM people) b': 'M',
    'SELECT email, id FROM people EXCEPT SELECT name, phone FROM people': 'M-',
    'SELECT name FROM people EXCEPT SELECT email FROM people UNION SELECT login FROM people': 'M',
    "SELECT '' = email, 'a' = email, email LIKE 'a%', length(email) > 3, 5 - length(email) > 0 FROM people": '-MMMM',
    "SELECT sum(CASE WHEN email LIKE 'l%' THEN phone END), sum(CASE WHEN id = 2 THEN 0 ELSE phone END) FROM people": 'MM',
  },
  postgres: {
    'SELECT * FROM typed': 'MMM-MM-',
    'SELECT (party).label, (party).how, (party).how.city, ((party).how).email, several[1] FROM typed': '-M-MM',
    'SELECT (checked).* FROM typed': 'MM',
    'SELECT (party).*, u.* FROM typed, unnest(several) u': '-MMM',
    "SELECT to_jsonb(party)->'how'->>'city', to_jsonb(t) #>> '{party,how,email}', to_jsonb(t)->'several' FROM typed t": '-MM',
    [`SELECT to_jsonb(p)->>'login', to_jsonb(p)->'doc'->>'apiKey', to_jsonb(p) #>> '{doc,contact,email}', to_jsonb(p) #>> '{}',
      to_jsonb(p)->>('na' || 'me'), to_jsonb(p)->'doc', substr(to_jsonb(p)->>'doc', 30) FROM people p`]: 'MMMMM-M',
    'SELECT (p::text).name, (to_jsonb(p)).name, (p).name.upper, (p).doc.text.reverse FROM people p': 'MM-M',
    'SELECT (x).name FROM (SELECT (t).c::text AS x FROM (SELECT p AS c FROM people p) t) u': 'M',
    'SELECT (login).name FROM (SELECT (t).c.* FROM (SELECT p AS c FROM people p) t) u': 'M',
    "SELECT to_jsonb(t)->>'name' FROM (SELECT name, CASE WHEN id = 1 THEN email ELSE name END FROM people) t": 'M',
    "SELECT to_jsonb(t)->>'name', to_jsonb(t)->>'email' FROM (SELECT email AS name, name AS email FROM people) t": 'M-',
    [`SELECT to_jsonb(r) - 'contact', to_jsonb(r) - 'who', to_jsonb(r) - '{contact}', to_jsonb(r) - ARRAY['contact']::text,
      to_jsonb(r) - 'contact,id' FROM renamed r`]: '-MMMM',
    [`SELECT to_jsonb(t) - '{NULL}'::text[] FROM (SELECT email AS "NULL" FROM people) t`]: 'M',
    'SELECT key, value FROM people p, jsonb_each_text(to_jsonb(p))': '-M',
    'SELECT to_jsonb(packed), json_agg(packed), name || packed FROM members GROUP BY id': 'MMM',
    'SELECT jsonb_object_agg(profile::text, 1), json_object_agg(profile_text, 1) FROM members WHERE id = 1': 'MM',
    "SELECT JSON_QUERY(doc, '$.contact' RETURNING contact), JSON_VALUE(doc, '$.plan' RETURNING varchar(9)) FROM people": 'M-',
    "SELECT j.* FROM people, JSON_TABLE(doc, '$' COLUMNS (c contact PATH '$.contact', plan text)) j": 'M-',
    [`SELECT (SELECT j.note FROM (SELECT email AS note FROM people) a JOIN (SELECT email AS note FROM people) b USING (note) AS j)
      FROM orders j`]: 'M',
    [`WITH RECURSIVE r (a, b) AS (SELECT id, contact FROM renamed UNION ALL SELECT a, b FROM r)
      SEARCH BREADTH FIRST BY b SET place SELECT * FROM r LIMIT 2`]: '-MM',
    'SELECT * FROM part_one, parted p, heir': 'M--M-M',
    'SELECT * FROM listed_people() WITH ORDINALITY': '--MM---M-',
    'SELECT c.city, c.email, c, contact_of(1), (contact_of(1)).email FROM contact_of(1) c': '-MMMM',
    "SELECT * FROM swapped_rows('x')": '-M-',
    'SELECT extra FROM swapped_rows(address_of(1))': 'M',
    'SELECT a, b FROM twice()': 'MM',
    "SELECT id::boxed, (CASE WHEN id > 0 THEN 'new' END)::order_status, doc->>'plan'::varchar FROM people": 'M--',
    "SELECT current_setting('app.jwt_secret', true), current_setting('app.region'), current_setting('password_encryption')":
      'M--',
    'SHOW app.jwt_secret': 'M',
    'SHOW app.region': '-',
    "SELECT setconfig, array_to_string(setconfig, ''), c, split_part(c, '=', 2) FROM pg_db_role_setting, unnest(setconfig) c":
      'MMMM',
    "SELECT rolconfig, unnest(rolconfig), rolconfig::text FROM pg_roles WHERE rolname = 'tuned'": '---',
    "SELECT rolconfig FROM pg_roles WHERE rolname = 'signer'": 'M',
    'SELECT ping(0), pong(0)': 'MM',
    'SELECT crm_note(), crm_first(), crm_name(), defaulted(), 1 ### 1, 1 << 1': 'MM-MM-',
    'SELECT x, xmlforest(email), xmlelement(NAME a, doc), U&"\\0065mail" FROM exported, people': 'MMMM',
  },
  mysql: {
    'SELECT h.*, copy, h.email FROM hiding h': '-MM',
    'SELECT by_procedure(), by_cursor()': 'MM',
    'SELECT remember(), concat_ws(0, @kept), recall(), @@time_zone': 'MMM-',
    "SELECT json_array(packed), json_object('a', packed), json_object('a', upper(name)) FROM members": 'MM-',
    'SELECT json_objectagg(profile_text, 1) FROM members WHERE id = 1': 'M',
    "SELECT substr(date_format(joined, profile_text), 67, 4), substr(date_format(joined, '%Y'), 3) FROM members": 'M-',
    'SELECT sum(phone >> 0), sum(phone + (id = 1)), sum(IF(id = 1, phone, 0)), sum(phone > 0) FROM people': 'MMM-',
    [`SELECT sum(t.like), sum(CASE WHEN 1 THEN t.when + 0 END), sum(CASE WHEN 1 THEN 0 END + end)
      FROM (SELECT phone 'like', phone 'when', phone end FROM people) t`]: 'MMM',
  },
  'only mysql': {
    'SELECT t.* FROM people, LATERAL (VALUES ROW(name, email)) t': '-M',
    "SELECT sum(doc->>'$.apiKey') FROM people": 'M',
  },
  'only mariadb': {
    "SELECT variable_value FROM information_schema.user_variables WHERE variable_name = 'kept'": 'M',
    'SELECT v.* FROM versioned FOR SYSTEM_TIME ALL v': '-M',
    'SELECT versioned.label, versioned.email FROM versioned FOR SYSTEM_TIME AS OF current_timestamp + INTERVAL 1 DAY': '-M',
    'SELECT (SELECT v.note FROM (SELECT email note FROM versioned) FOR SYSTEM_TIME ALL v) FROM orders v': 'M',
    [`WITH RECURSIVE a (x, y) AS (SELECT name, email FROM people UNION SELECT * FROM b), b AS (SELECT y AS p, y AS q FROM a)
      SELECT a.x, b.p FROM a, b`]: 'MM',
  },
};

/** Conditions into which the planner of the MySQL family copies a value of the one row `p` or `m`. */
export const PLANNED_CONDITIONS = [
  'o.id > p.phone',
  'p.phone > o.id + 1',
  'o.id + p.phone > 1',
  'o.id + 1 BETWEEN 1 AND p.phone',
  'o.id + 1 IN (1, p.phone)',
  'o.note <> m.profile_text',
  'o.note <> m.packed',
];
