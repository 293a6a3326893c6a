import assert from 'node:assert/strict';
import { test } from 'node:test';
import { mysqlDialect } from '../../src/sql/mysql/dialect';
import { splitStatements, statementAt } from '../../src/sql/split';

const split = (text, syntax) => splitStatements(text, syntax).map(({ start, end }) => text.slice(start, end));

test("a file is split by its engine's own lexing", () => {
  const cases = [
    [
      'postgres',
      "\uFEFFSELECT $x$;$x$, '\\'; /* a /* ; */ ; */ SELECT E'\\';''\\';' -- ;\r\n;;",
      ["SELECT $x$;$x$, '\\'", "SELECT E'\\';''\\';'"],
    ],
    ['postgres', 'SELECT 1 AS a$x$; SELECT 1 # 2; SELECT $1', ['SELECT 1 AS a$x$', 'SELECT 1 # 2', 'SELECT $1']],
    ['postgres', "SELECT 1; SELECT 'unfinished; text", ['SELECT 1', "SELECT 'unfinished; text"]],
    [
      'mysql',
      "SELECT '\\';', `;`, 1--1; # c;\n/* /* */ SELECT 2; /*!40101 SET a=1 */;",
      ["SELECT '\\';', `;`, 1--1", 'SELECT 2', '/*!40101 SET a=1 */'],
    ],
    ['mysql', 'DELIMITER $$\nBEGIN a; b; END$$\nDELIMITER ;\nSELECT 1;', ['BEGIN a; b; END', 'SELECT 1']],
    ['doris', 'SELECT 1--1;\n+ 2; /* /* */ ; */ SELECT 3', ['SELECT 1--1;\n+ 2', 'SELECT 3']],
    ['redis', '# note\r\n  GET "a;b" \r\n\r\nTTL a', ['GET "a;b"', 'TTL a']],
  ];
  for (const [engine, text, statements] of cases) assert.deepEqual(split(text, { engine }), statements);
  const literal = { engine: 'mysql', dialect: mysqlDialect('mysql', 'NO_BACKSLASH_ESCAPES') };
  assert.deepEqual(split("SELECT '\\'; SELECT 2", literal), ["SELECT '\\'", 'SELECT 2']);
});

test('the cursor finds its statement', () => {
  const at = (marked) => {
    const text = marked.replace('^', '');
    const { start, end } = statementAt(text, splitStatements(text, { engine: 'postgres' }), marked.indexOf('^'));
    return text.slice(start, end);
  };
  assert.deepEqual(['a; b^b; c', 'a; ^ -- note\nb', 'a;\n-- ^next\nb;', 'a;\n\n^'].map(at), ['bb', 'a', 'b', 'a']);
});
