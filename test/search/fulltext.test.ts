import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { serve } from '../clients/mcp';
import { describeOnEngines } from '../servers/sql-servers';

const ids = ({ rows }) => rows.map(([id]) => id).sort();

describeOnEngines(
  'FULLTEXT search',
  (server) => {
    let sluice;
    const request = (query, args) => ({ table: 'posts', text_column: 'body', query, ...args });
    const matching = (...args) => sluice.data('db_search.fulltext_search', request(...args));
    before(async () => {
      await server.admin(`
        CREATE TABLE posts (id int PRIMARY KEY, title varchar(80), body text, score varchar(9), email varchar(80),
          FULLTEXT by_body (body), FULLTEXT by_both (title, body));
        INSERT INTO posts VALUES (1, 'Foxes', 'The quick brown fox', 'abc', 'a@example.com'),
          (2, 'Dogs', 'A lazy dog and a fox', '0', NULL), (3, 'Unicorn', NULL, 'a\\\\''b', NULL)`);
      sluice = await serve({ url: server.url });
    });

    test('terms, phrases and negations mean what they do on PostgreSQL', async () => {
      for (const [query, args, expected, mode] of [
        ['is it the quick fox', {}, [1], 'all'],
        ['quick unicorn', {}, [1], 'any'],
        ['fox -quick', {}, [2], 'all'],
        ['unicorn fox -quick', {}, [], 'all'],
        ['"fox brown" dog', {}, [], 'all'],
        ['brown fox', { query_mode: 'phrase' }, [1], 'all'],
        ['quick fox or lazy', {}, [1, 2], 'all'],
        ["+quick* @2 (' ~ \\", { query_mode: 'plain' }, [1], 'all'],
        ['the', {}, [], 'all'],
        ['unicorn', { text_column: ['body', 'title'] }, [3], 'all'],
        ['fox', { filters: { score: 0 } }, [2], 'all'],
        ['unicorn', { text_column: ['body', 'title'], filters: { score: "a\\'b" } }, [3], 'all'],
      ]) {
        const found = await matching(query, args);
        assert.deepEqual([ids(found), found.match_mode], [expected, mode], query);
      }
    });

    test('rows are masked and scored, through the index', async () => {
      const { rows, columns, sql } = await matching('quick');
      assert.deepEqual([rows[0][4], rows[0][5] > 0, columns[5].name], ['[masked]', true, '_score']);
      assert.match(JSON.stringify(await server.admin(`EXPLAIN ${sql}`)), /by_body/);
      const search_request = { table: 'posts', mode: 'text', query: 'quick lazy', fields: ['body'] };
      assert.deepEqual(ids(await sluice.data('db_search.search_data', search_request)), [1, 2]);
      const { findings } = await sluice.data('db_search.diagnose_search_query', { search_request });
      assert.deepEqual(
        findings.map(({ code }) => code),
        ['TEXT_INDEX_CONFIGURED_AND_MATCH_PLANNED'],
      );
    });

    test('what the server cannot do is refused with the reason', async () => {
      const error = await sluice.error('db_search.fulltext_search', request('fox', { text_column: 'title' }));
      assert.deepEqual([error.reason_code, error.message.includes('["title","body"]')], ['SEARCH_TEXT_INDEX_REQUIRED', true]);
      assert.equal((await sluice.availability('db_search.vector_search')).reason_code, 'ENGINE_NOT_SUPPORTED');
      const { items } = await sluice.data('db_search.list_searchable_columns', { table: 'posts' });
      assert.deepEqual(
        items.map(({ column, indexes }) => [column, indexes.length]),
        [
          ['title', 1],
          ['body', 2],
        ],
      );
    });
  },
  ['mysql', 'mariadb'],
);
