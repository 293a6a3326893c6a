const PROFILE = `'{"plan": "pro", "seats": 3, "contact": {"city": "Oslo", "email": "leak@json.test"}, "userSsn": "leak-1",
  "address": {"street": "Main 1"}, "tags": ["a", "b"], "items": [{"sku": "A-1", "qty": 2}]}'`;

const tables = (json, bytes) => `
  CREATE TABLE members (id int PRIMARY KEY, name varchar(50), title varchar(50), email varchar(50), joined date, profile ${json},
    profile_text text, prefs text, usage_by_day ${json}, packed ${bytes});
  INSERT INTO members VALUES
    (1, 'Ada King', 'Head of "R&D": Oslo', 'leak@example.test', '2024-01-05', ${PROFILE}, ${PROFILE}, '{"theme": "dark"}',
      '{"mon": 2, "tue": 3}', ${PROFILE}),
    (2, 'Bo Lind', 'email', NULL, '2024-03-10', NULL, NULL, NULL, '{"mon": 5}', NULL);
  CREATE TABLE posts (labels ${json}, authors ${json});
  INSERT INTO posts VALUES ('["size:large"]', '[{"email": "leak@json.test"}]');
  CREATE VIEW member_cards AS SELECT id, name, profile_text AS card, profile FROM members;
  CREATE VIEW member_tails AS SELECT id, substr(name, 2) AS short, substr(profile_text, 60) AS tail FROM members`;

/** JSON kept as text, beside ordinary text. Every sensitive value holds "leak". */
export const SHOP = {
  postgres: `${tables('jsonb', 'bytea')};
    CREATE FUNCTION tail_of(who int) RETURNS text LANGUAGE plpgsql AS
      'DECLARE v text; BEGIN SELECT profile_text INTO v FROM members WHERE id = who; RETURN substr(v, 66); END';
    CREATE TABLE nested AS SELECT jsonb_build_object('to.home', c, '联系', c, 'in', jsonb_build_object('it', c), 'plan', 'pro',
      '城市', 'Oslo') AS j, '{"\\u8054\\u7cfb": {"email": "leak"}}'::text AS escaped
      FROM (SELECT '{"email": "leak"}'::jsonb AS c) contact;
    CREATE VIEW member_facts AS SELECT id, e.key, e.value FROM members, jsonb_each_text(profile) e`,
  mysql: `${tables('json', 'blob')};
    CREATE FUNCTION tail_of(who int) RETURNS text READS SQL DATA
      BEGIN DECLARE v text; SELECT profile_text INTO v FROM members WHERE id = who; RETURN substr(v, 66); END`,
};

/** Each statement with a letter a column: M where it is masked. */
export const SHOP_FLOWS = {
  all: {
    [`SELECT substr(profile_text, 67, 4), upper(profile_text), lower(profile_text), replace(profile_text, '"', ''),
      right(profile_text, 130), reverse(profile_text), left(profile_text, 70), packed FROM members`]: 'MMMMMMMM',
    [`SELECT upper(name), left(title, 10), substr(name, 2), replace(title, 'a', 'b'), upper(title), replace(title, 'email', 'post'),
      substr(prefs, 3, 5), upper(prefs), left(profile_text, 14), length(profile_text), profile_text FROM members`]: '-----------',
    'SELECT substr(card, 67, 4), substr(name, 3) FROM member_cards': 'M-',
    'SELECT * FROM member_tails': '--M',
    'SELECT substr(t, 67, 4) FROM (SELECT name AS t FROM members UNION ALL SELECT concat(profile_text, name) FROM members) u':
      'M',
    [`WITH RECURSIVE r (n, a, b) AS (SELECT 1, prefs, profile_text FROM members UNION ALL SELECT n + 1, b, b FROM r WHERE n < 2)
      SELECT substr(a, 67, 4) FROM r`]: 'M',
    'SELECT tail_of(1), name_of(1)': 'M-',
    [`SELECT sum(CASE WHEN email IS NULL OR email = '' THEN 1 ELSE 0 END), count(CASE WHEN trim(email) <> '' THEN 1 END),
      max(CASE WHEN email != '' THEN email END), max(CASE WHEN email >= '' THEN 1 END) FROM members`]: '--MM',
    "SELECT extract(year FROM joined), trim(both ' ' FROM name), substring(name FROM 2 FOR 3) FROM members": '---',
  },
  postgres: {
    [`SELECT substr(profile->>'contact', 28, 4), substr(profile->>'plan', 2), split_part(profile->'contact'->>'city', 's', 1),
      replace(profile->>'tags', '"', ''), substr(profile_text::jsonb->>'plan', 2), (profile->'contact')['em' || 'ail'] FROM members`]:
      'M----M',
    [`SELECT substr(convert_from(packed, 'UTF8'), 67, 4), packed::text, encode(profile_text::bytea, 'base64'),
      string_to_array(profile_text, '"'), substring(profile_text FROM '\\w+@\\w+'), to_tsvector(profile_text) FROM members`]:
      'MMMMMM',
    [`SELECT substr((m).profile_text, 67, 4), substr(jsonb_build_object('plan', profile_text)->>'plan', 67, 4),
      substr(JSON_OBJECT('plan': profile_text)->>'plan', 67, 4) FROM (SELECT profile_text FROM members) m`]: 'MMM',
    "SELECT x FROM members, regexp_split_to_table(profile_text, '\"') x": 'M',
    "SELECT split_part(i->>'sku', '-', 1), (i->>'qty')::int FROM members, jsonb_array_elements(profile->'items') i": '--',
    [`SELECT upper(x.plan), x.seats * 2, substr(x.contact, 28, 4)
      FROM members, jsonb_to_record(profile) x (plan text, seats int, contact text)`]: '--M',
    "SELECT upper(usage_by_day::text), upper(profile::text), jsonb_typeof(profile->'userSsn') FROM members": '-M-',
    "SELECT split_part(l, ':', 2), substr(labels->>0, 6) FROM posts, jsonb_array_elements_text(labels) l": '--',
    'SELECT substr(a, 12, 4), substr(authors->>0, 12, 4) FROM posts, jsonb_array_elements_text(authors) a': 'MM',
    'SELECT (jsonb_each(profile)).key FROM members': '-',
    'SELECT e.* FROM members, jsonb_each(usage_by_day) WITH ORDINALITY e': '---',
    [`SELECT substr(j->>'to.home', 12, 4), substr(j #>> '{to.home}', 12, 4), substr(j->>'联系', 12, 4),
      substr(jsonb_extract_path_text(j, VARIADIC ARRAY['in', 'it']), 12, 4), substr(j->>'plan', 2),
      substr(j->>'城市', 2), substr(escaped::json->>'联系', 12, 4) FROM nested`]: 'MMMM--M',
    "SELECT value FROM member_facts WHERE key = 'userSsn'": 'M',
    "SELECT a.key, b.value FROM member_facts a, member_facts b WHERE a.key = 'plan'": '-M',
    "SELECT 'plan' AS key, value FROM member_facts": '-M',
    'SELECT key::varchar(4), value FROM member_facts': '-M',
    "SELECT * FROM (SELECT key, string_agg(value, '') OVER () FROM member_facts) w WHERE key = 'plan'": '-M',
    "SELECT key, substr(value, 28, 4), value::jsonb->>'email' FROM member_facts WHERE key = 'contact'": '-MM',
    [`SELECT j.* FROM members, JSON_TABLE(profile, '$' COLUMNS (NESTED PATH '$.contact' COLUMNS (email text, city text),
      plan text, n FOR ORDINALITY, id text PATH '$.userSsn')) j (a, b, c, d, e)`]: '--MM-',
  },
  mysql: {
    [`SELECT ${["NULL = ''", "TRUE <> ''", "@v = ''", "@@sql_mode != ''", 'FALSE IS NULL', '@v IS NOT NULL']
      .map((condition) => `CASE WHEN id = 1 THEN email WHEN ${condition} THEN 1 END`)
      .join()} FROM members`]: 'MMMMMM',
    'SELECT substring(profile_text FROM 1 FOR 14), substring(profile_text FROM 67 FOR 4) FROM members': '-M',
    [`SELECT substring_index(l, ':', -1), substr(json_extract(authors, '$[0]'), 12, 4)
      FROM posts, JSON_TABLE(labels, '$[*]' COLUMNS (l text PATH '$')) j`]: '-M',
    [`SELECT substr(json_extract(profile, '$.contact'), 28, 4), substr(json_unquote(json_extract(profile, '$.plan')), 2),
      substr(json_value(profile, '$.contact.city'), 2), json_type(json_extract(profile, '$.userSsn')) FROM members`]: 'M---',
    [`SELECT substring_index(substring_index(profile_text, '"', 16), '"', -1), to_base64(profile_text), mid(packed, 67, 4),
      convert(profile_text, binary), concat(name, packed), cast(name AS binary) FROM members`]: 'MMMMM-',
    [`SELECT j.* FROM members, JSON_TABLE(profile, '$' COLUMNS (NESTED PATH '$.contact' COLUMNS (a text PATH '$.email',
      b text PATH '$.city'), c FOR ORDINALITY, d text PATH '$.plan' DEFAULT '"x"' ON EMPTY, e text PATH '$.userSsn')) j`]:
      'M---M',
  },
  'only mysql': { "SELECT j.* FROM members, JSON_TABLE(profile, '$.contact' COLUMNS (v text PATH '$.em' 'ail')) j": 'M' },
};
