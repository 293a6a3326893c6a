CREATE EXTENSION vector;
SELECT setseed(0.1);

CREATE TABLE points (id int PRIMARY KEY, shelf int, embedding vector(3));
INSERT INTO points SELECT n, n % 100, ARRAY[random(), random(), random()] FROM generate_series(1, 4000) n;
CREATE INDEX points_near ON points USING hnsw (embedding vector_cosine_ops);
CREATE TABLE cells AS SELECT * FROM points;
CREATE INDEX cells_near ON cells USING ivfflat (embedding vector_l2_ops) WITH (lists = 50);
CREATE TABLE halves AS SELECT * FROM points WHERE id <= 1500;
CREATE INDEX halves_near ON halves USING hnsw ((embedding::halfvec(3)) halfvec_l2_ops);
CREATE VIEW tuned AS
SELECT *, concat_ws(' ', current_setting('hnsw.ef_search', true), current_setting('ivfflat.probes', true)) AS settings
FROM points;
CREATE FUNCTION gp_dist_random(text) RETURNS int LANGUAGE sql AS 'SELECT 1';

CREATE TABLE notes (id int PRIMARY KEY, body text, score text, email text, embedding vector(3));
INSERT INTO notes VALUES
  (1, 'The quick brown fox', 'a', 'a@example.com', '[1,0,0]'), (2, 'A lazy dog and a fox', 'b', 'b@example.com', '[0.8,0.5,0]'),
  (3, 'A well-known recipe', 'c', NULL, NULL), (4, NULL, 'd', NULL, '[0,0,1]');
INSERT INTO notes (id, body) SELECT n, 'filler number ' || n FROM generate_series(10, 3000) n;
CREATE INDEX notes_words ON notes USING gin (to_tsvector('english', body));

CREATE TABLE kinds (
  id int PRIMARY KEY, half halfvec(2), sparse sparsevec(5), title text, kept tsvector,
  words tsvector GENERATED ALWAYS AS (to_tsvector('german', title)) STORED
);
CREATE INDEX ON kinds USING gin (words);
CREATE TRIGGER keep BEFORE INSERT ON kinds FOR EACH ROW
EXECUTE FUNCTION tsvector_update_trigger(kept, 'pg_catalog.german', title);
INSERT INTO kinds VALUES (1, '[1,0]', '{1:1}/5', 'Alte Häuser'), (2, '[0,1]', '{5:1}/5', 'Neue Wege'), (3, NULL, NULL, NULL);

CREATE TABLE parts (part int, body text, embedding vector(3)) PARTITION BY LIST (part);
CREATE TABLE parts_1 PARTITION OF parts FOR VALUES IN (1);
CREATE TABLE parts_2 PARTITION OF parts FOR VALUES IN (2);
INSERT INTO parts VALUES (1, 'pear', '[1,0,0]'), (2, 'apple', '[0,1,0]');

CREATE TABLE chunks (id int PRIMARY KEY, content text, content_hash text, model text, embedding vector);
INSERT INTO chunks VALUES
  (1, 'same', md5('same'), 'v1', '[1,0]'), (2, 'new', md5('old'), 'v1', '[0,1]'),
  (3, 'none', NULL, NULL, NULL), (4, 'long', md5('long'), 'v2', '[1,2,3]');

CREATE FUNCTION my_unaccent(text) RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT translate($1, 'é', 'e')$$;
CREATE TABLE menus (id bigint PRIMARY KEY, title text, body text);
CREATE INDEX ON menus USING gin (to_tsvector('simple', my_unaccent(title || ' ' || body)));
INSERT INTO menus VALUES (9007199254740993, 'Café', 'noir'), (9007199254740992, 'Café', 'crème');

CREATE TABLE bare (id int PRIMARY KEY, body text, embedding vector(3));
CREATE TABLE wide (id int, embedding vector(200));
ANALYZE;
