const DOC = `'{"plan": "pro", "big": 9007199254740993, "contact": {"city": "Oslo", "email": "leak@json.test"},
  "apiKey": "leak-key"}'`;
const ROWS = `INSERT INTO people (id, name, email, phone, token_count, email_verified, doc) VALUES
  (1, 'Ada', 'leak@example.test', 5550100, 7, true, ${DOC}), (2, 'Bo', NULL, NULL, 0, false, NULL);
  CREATE VIEW renamed AS SELECT id, name AS who, email AS contact FROM people;
  CREATE VIEW stacked (a, b) AS SELECT who, upper(contact) FROM renamed`;

/** Every sensitive value holds "leak" or 5550100. */
export const SCHEMAS = {
  postgres: `
    CREATE TABLE people (id int PRIMARY KEY, name text, email text, phone bigint, token_count int, email_verified bool, doc jsonb,
      login text GENERATED ALWAYS AS (lower(email)) STORED); ${ROWS};
    CREATE MATERIALIZED VIEW kept AS SELECT id, email AS c FROM people;
    CREATE TYPE card AS (holder text, card_number text);
    CREATE TABLE wallets AS SELECT 1 AS id, ('Ada', 'leak-4111')::card AS card, '{"token": "leak"}'::text AS raw;
    CREATE FUNCTION address_of(int) RETURNS text LANGUAGE sql STABLE AS 'SELECT email FROM people WHERE id = $1';
    CREATE FUNCTION name_of(who int) RETURNS text LANGUAGE plpgsql AS
      'DECLARE v text; BEGIN SELECT name INTO v FROM people WHERE id = who; RETURN v; END';
    CREATE FUNCTION row_of(who int) RETURNS text LANGUAGE plpgsql AS
      'DECLARE r record; BEGIN FOR r IN SELECT * FROM people LOOP RETURN r::text; END LOOP; END';
    CREATE FUNCTION dynamic() RETURNS text LANGUAGE plpgsql AS
      $$DECLARE v text; BEGIN EXECUTE 'SELECT em' || 'ail FROM peo' || 'ple' INTO v; RETURN v; END$$;
    CREATE FUNCTION indirect() RETURNS text LANGUAGE sql RETURN address_of(1);
    CREATE FUNCTION reach(people) RETURNS text LANGUAGE sql AS 'SELECT $1.email';
    CREATE FUNCTION setting_of(text) RETURNS text LANGUAGE sql AS 'SELECT doc->>$1 FROM people WHERE id = 1';
    CREATE FUNCTION json_get(d jsonb, k text) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN d->>k; END';
    CREATE FUNCTION address_in(jsonb) RETURNS text LANGUAGE sql AS $$SELECT $1->>'email'$$;
    CREATE FUNCTION ndv(text) RETURNS text LANGUAGE sql RETURN $1;
    CREATE TYPE contact AS (city text, email text);
    CREATE FUNCTION complains() RETURNS int LANGUAGE plpgsql AS $$BEGIN RAISE 'bad %', address_of(1); END$$;
    CREATE TABLE many AS SELECT 'leak' || n % 3 AS email, 'kind' || n % 3 AS kind FROM generate_series(1, 99) n;
    CREATE INDEX ON many (upper(email)); ANALYZE many`,
  mysql: `
    CREATE TABLE people (id int PRIMARY KEY, name varchar(50), email varchar(50), phone bigint, token_count int,
      email_verified bool, doc json, login varchar(50) AS (lower(email)) STORED); ${ROWS};
    CREATE TABLE 2nd (2fa_secret varchar(9), 1st int); INSERT INTO 2nd VALUES ('leak', 1);
    CREATE TABLE shy (a varchar(9) INVISIBLE, email varchar(9), b varchar(9)); INSERT INTO shy VALUES ('leak', 'b');
    CREATE FUNCTION address_of(who int) RETURNS text READS SQL DATA RETURN (SELECT email FROM people WHERE id = who);
    CREATE FUNCTION name_of(who int) RETURNS text READS SQL DATA
      BEGIN DECLARE v text; SELECT name INTO v FROM people WHERE id = who; RETURN v; END;
    CREATE FUNCTION ndv(v text) RETURNS text NO SQL RETURN v;
    CREATE FUNCTION \`exists\`(v text) RETURNS text NO SQL RETURN v;
    CREATE FUNCTION indirect() RETURNS text READS SQL DATA RETURN address_of(1)`,
};

/** Each statement with a letter a column: M where it is masked. */
export const FLOWS = {
  all: {
    'SELECT * FROM people': '--MM---M',
    'SELECT p.*, 1 FROM people p': '--MM---M-',
    'SELECT name AS email, email AS name, email e, token_count, email_verified FROM people': '-MM--',
    "SELECT 'x' AS password, name, upper(name) FROM people WHERE email LIKE '%@%' ORDER BY email": '---',
    [`SELECT upper(email), concat(name, email), CAST(phone AS char(9)), phone + 1, coalesce(email,
      'none'), length(email) FROM people`]: 'MMMMMM',
    'SELECT count(email), count(DISTINCT email), max(email), min(name), sum(phone) FROM people': '--M-M',
    'SELECT email IS NULL, CASE WHEN email IS NOT NULL THEN name END, CASE WHEN id = 1 THEN email END FROM people': '--M',
    'SELECT row_number() OVER (PARTITION BY email ORDER BY phone), first_value(email) OVER (ORDER BY id) FROM people': '-M',
    [`SELECT a.id, b.name, sum(o.total) FROM people a JOIN people b ON a.email = b.email
      JOIN orders o ON o.customer_id = a.id GROUP BY 1, 2`]: '---',
    'SELECT * FROM (SELECT id, email AS name FROM people LIMIT 3) people': '-M',
    'SELECT name FROM (SELECT name FROM (SELECT * FROM people) a) b': '-',
    'SELECT * FROM (SELECT upper(email), name FROM people) t': 'M-',
    'SELECT (SELECT email FROM people WHERE id = o.customer_id), (SELECT name FROM people WHERE id = 1), o.id FROM orders o':
      'M--',
    'SELECT (SELECT email FROM orders LIMIT 1), EXISTS (SELECT email FROM people) FROM people': 'M-',
    'WITH c (a, b) AS (SELECT name, email FROM people), d AS (SELECT b AS a, a AS b FROM c) SELECT a, b FROM d': 'M-',
    "WITH people AS (SELECT 'x' AS email) SELECT email FROM people": '-',
    'WITH people AS (SELECT email AS name FROM people) SELECT name FROM people': 'M',
    [`WITH RECURSIVE r (n, a, b, c) AS (SELECT 1, name, name, email FROM people UNION ALL SELECT n + 1,
      b, c, c FROM r WHERE n < 4) SELECT * FROM r`]: '-MMM',
    'WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT r.n + 1 FROM r WHERE r.n < 3) SELECT * FROM r': '-',
    'SELECT id, name FROM people UNION ALL SELECT id, email FROM people': '-M',
    '(SELECT id, name FROM people) UNION (SELECT id, note FROM orders) ORDER BY 1': '--',
    'SELECT id, name, name FROM people UNION ALL SELECT * FROM renamed': '--M',
    'SELECT * FROM renamed': '--M',
    'SELECT * FROM stacked': '-M',
    'SELECT a FROM stacked': '-',
    'SELECT * FROM renamed NATURAL JOIN stacked': '--M-M',
    'SELECT * FROM renamed r JOIN (SELECT name, id FROM people) n USING (id)': '--M-',
    'SELECT r.who, s.b FROM (renamed r LEFT JOIN stacked s ON s.a = r.who)': '-M',
    'SELECT address_of(1), name_of(1), indirect(), spent_by(1)': 'M-M-',
    "SELECT substring(concat(doc, ''), 60) FROM people": 'M',
    'SELECT table_name, column_name FROM information_schema.views, (SELECT 1 AS column_name) c ORDER BY 1 LIMIT 9': '--',
    'SELECT * FROM orders': '------',
    'SELECT ndv(email), ndv(name) FROM people': 'M-',
  },
  postgres: {
    'TABLE renamed': '--M',
    'SELECT * FROM kept': '-M',
    'SELECT (id).address_of, (1).address_of.upper, (id).name_of, (doc::text).reverse, (name).upper FROM people': 'MM-M-',
    'SELECT (x).reverse, x.reverse FROM people, unnest(ARRAY[doc::text]) x': 'MM',
    'SELECT (SELECT (t).reverse FROM (SELECT 1 AS reverse) t) FROM (SELECT doc::text t FROM people) u': 'M',
    'SELECT (o).note, (n).name FROM orders o, (SELECT name, doc FROM people) n': '--',
    'SELECT g.address_of, g.g, g.name_of FROM generate_series(1, 1) g': 'M--',
    'SELECT to_jsonb(p), p, p::text, row_to_json(p.*), (p).name, p.reach, p.ctid, p.*::text FROM people p': 'MMMM-M-M',
    'SELECT to_jsonb(o), o FROM orders o': '--',
    'SELECT (p).* FROM renamed p': '--M',
    'SELECT c, b FROM people AS p (a, b, c)': 'M-',
    'SELECT j.contact, j.name FROM (renamed JOIN people USING (id)) j': 'M-',
    'SELECT x, id FROM people, unnest(ARRAY[email]) x': 'M-',
    'SELECT l.v, l.w FROM people p, LATERAL (SELECT p.email AS v, p.name AS w) l': 'M-',
    'SELECT v.a, v.b FROM people, LATERAL (VALUES (name, name), (name, email)) v (a, b)': '-M',
    [`SELECT string_agg(name, $$,$$ ORDER BY email), mode() WITHIN GROUP (ORDER BY email),
      sum(id) FILTER (WHERE email > $$a$$) FROM people`]: '-M-',
    [`SELECT doc->>'plan', upper(doc->>'plan'), doc->'contact', doc->'contact'->>'email',
      doc#>>'{contact,email}', doc['apiKey'], doc ? 'email' FROM people`]: '---MMM-',
    [`SELECT doc->>('api' || 'Key'), jsonb_path_query_array(doc, '$.*'), doc::text, jsonb_pretty(doc),
      ARRAY[doc], doc::text::bytea FROM people`]: 'MM--MM',
    'SELECT key, value FROM people, jsonb_each_text(doc)': '-M',
    'SELECT plan, "apiKey" FROM people, jsonb_to_record(doc) AS x (plan text, "apiKey" text)': '-M',
    'SELECT x.* FROM people, jsonb_to_record(doc) AS x (plan text, big bigint, "apiKey" text)': '--M',
    "SELECT x, to_jsonb(x) FROM people, jsonb_to_record(doc->'contact') AS x (email text)": 'MM',
    'SELECT x.* FROM people, jsonb_to_record(doc) AS x (plan text, contact contact)': '-M',
    'SELECT x.* FROM people, ROWS FROM (jsonb_to_record(doc) AS ("apiKey" text)) x (a)': 'M',
    'SELECT * FROM jsonb_to_record($${"email": "mine"}$$) AS x (email text)': '-',
    "SELECT json_get(doc, 'apiKey'), address_in(doc->'contact'), jsonb_send(doc) FROM people": 'MMM',
    [`SELECT doc #>> ARRAY['contact', 'city'], doc #>> ARRAY['contact', 'email'], doc #>> ARRAY['contact',
      'em' || 'ail'] FROM people`]: '-MM',
    'SELECT * FROM wallets': '-M-',
    'SELECT row_of(1), dynamic()': 'MM',
    "SELECT attname, null_frac, most_common_vals FROM pg_stats WHERE tablename LIKE 'many%'": '--M',
    "SELECT attname, most_common_vals::text FROM pg_stats WHERE tablename = 'many' AND attname = 'kind'": '--',
    "SELECT 'kind' AS attname, tablename, most_common_vals FROM pg_stats WHERE attname = 'email' OR attname = 'kind'": '--M',
    "SELECT tablename, attname, most_common_vals FROM pg_stats WHERE tablename LIKE 'many%'": '--M',
    'SELECT stavalues1::text FROM pg_statistic': 'M',
    [`WITH RECURSIVE r AS (SELECT id, contact FROM renamed UNION ALL SELECT id, contact FROM r)
      CYCLE contact SET seen USING path SELECT id, path FROM r LIMIT 4`]: '-M',
  },
  mysql: {
    'SELECT `EMAIL`, shop.people.Email, BINARY email, id AND phone, name "email", NOT phone FROM shop.people': 'MMMM-M',
    'SELECT email AS e, (SELECT e) FROM people': 'MM',
    'SELECT `upper(email)`, name FROM (SELECT upper(email), name FROM people) t': 'M-',
    "SELECT group_concat(name ORDER BY email SEPARATOR ';'), group_concat(DISTINCT email) FROM people": '-M',
    'SELECT p.name, q.email FROM people p USE INDEX FOR ORDER BY (PRIMARY) STRAIGHT_JOIN people q': '-M',
    [`SELECT JSON_EXTRACT(doc, '$.plan'), JSON_EXTRACT(doc, '$.contact.email'), JSON_EXTRACT(doc, '$.*'),
      JSON_VALUE(doc, '$.apiKey'), hex(doc), JSON_EXTRACT(doc, '$.contact') FROM people`]: '-MMMM-',
    "SELECT t.v, p.id FROM people p, JSON_TABLE(p.doc, '$' COLUMNS (v text PATH '$.apiKey')) t": 'M-',
    "SELECT t.v FROM people p, JSON_TABLE(p.doc, '$' COLUMNS (v text PATH '$.plan')) t": '-',
    'SELECT t.2fa_secret, t.1st, 1.5 x FROM shop.2nd t': 'M--',
    'SELECT * FROM shy': 'M-',
    'SELECT upper(email), (SELECT `upper(email)`), (SELECT CASE WHEN id THEN name END) FROM people': 'MM-',
    'SELECT email end, (SELECT end) FROM people': 'MM',
    'SELECT CASE WHEN id THEN email END, CASE WHEN id THEN name END FROM people': 'M-',
    "SELECT '2000-01-01' + INTERVAL phone SECOND e, (SELECT e) FROM people": 'MM',
    "SELECT b 'e', (SELECT e), zone z, (SELECT z) FROM (SELECT email b, email zone FROM people) t": 'MMMM',
    "SELECT _ascii_text 'e', (SELECT e) FROM (SELECT email _ascii_text FROM people) t": 'MM',
    "SELECT e, `it's`, n FROM (SELECT email AS ' e', email AS 'it''s', name AS ` n` FROM people) t": 'MM-',
    "SELECT e FROM (SELECT email AS '\\e' FROM people) t": 'M',
    "SELECT email AS '\\t\\e', (SELECT e) FROM people": 'MM',
    'SELECT `exists`(email), isnull(email) FROM people': 'M-',
    'SELECT {fn ucase(email)}, created_at + INTERVAL 1 DAY FROM people, orders': 'M-',
  },
  'only mariadb': {
    'SELECT .people.email, .people.name FROM .people': 'M-',
    "SELECT `e?` FROM (SELECT email AS 'e😀' FROM people) t": 'M',
    [`SELECT email AS '${'e'.repeat(300)}', (SELECT ${'e'.repeat(255)}) FROM people`]: 'MM',
    'SELECT e, n FROM (SELECT 1 n, address_of(1) e OFFSET 0 ROWS) t': 'M-',
  },
  'only mysql': {
    "SELECT email AS 'e\\0x', (SELECT e) FROM people": 'MM',
    'SELECT coalesce(VALUES(id), email), coalesce(VALUES(id), name) FROM people': 'M-',
    'SELECT coalesce(VALUES(o.id), (SELECT email FROM (SELECT 1) t, people LIMIT 1)) FROM orders o': 'M',
    [`WITH first AS (SELECT 1 AS email) SELECT nth_value(email, 1) FROM FIRST OVER (),
      nth_value(name, 1) FROM FIRST OVER () FROM people`]: 'M-',
    "SELECT doc->>'$.plan', doc->>'$.contact.email', doc->'$.apiKey' k FROM people": '-MM',
    'TABLE renamed': '--M',
    'SELECT l.v, l.w FROM people p, LATERAL (SELECT p.email, p.name) l (v, w)': 'M-',
  },
};
