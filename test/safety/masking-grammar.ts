import * as fc from 'fast-check';

/** `<text>` and the like stand for any expression of that type. The first list of each type holds no further expression. */
const COMMON = {
  text: [
    ['name', 'p.name', "'x'", "''", 'NULL'],
    ['(<text>)', 'CASE WHEN <test> THEN <text> END', 'CASE WHEN p.id = 1 THEN <text> WHEN <test> THEN <text> ELSE <text> END'],
    ['CASE p.id WHEN 1 THEN <text> WHEN <number> THEN <text> END', 'coalesce(<text>, <text>)', 'nullif(<text>, <text>)'],
    ['concat(<text>, <number>)', "concat_ws('-', <text>, <test>, <text>)", 'upper(<text>)', 'trim(<text>)', 'left(<text>, 20)'],
    ["trim(BOTH 'x' FROM <text>)", 'substring(<text> FROM 1 FOR 20)', "replace(<text>, 'x', <text>)", 'reverse(<text>)'],
    ['greatest(<text>, <text>)', 'CAST(<text> AS char(30))', 'CAST(<number> AS char(30))', '(SELECT <text>)'],
    ['(SELECT <text> FROM people p WHERE id = 1 OR <test> ORDER BY id LIMIT 1)', '(SELECT <text> FROM orders o LIMIT 1)'],
    ["(SELECT '' WHERE 1 = 0 UNION ALL SELECT <text> LIMIT 1)"],
  ],
  number: [
    ['p.id', 'token_count', '0', '1', '1.', '.5'],
    ['(<number>)', '<number> + <number>', '<number> * 1', '- <number>', 'abs(<number>)', 'coalesce(<number>, <number>)'],
    ['CASE WHEN p.id = 1 THEN <number> WHEN <test> THEN 0 END', 'length(<text>)', 'CAST(<number> AS decimal(12))'],
  ],
  test: [
    ['TRUE', 'p.id = 1', 'email IS NULL', "email <> ''", "NULL = ''", 'NULL IS NULL'],
    ['(<test>)', 'NOT <test>', '<test> AND <test>', '<test> OR <test>', '(<test>) IS NOT TRUE', '(<test>) IS UNKNOWN'],
    [
      '<text> IS NULL',
      "'' = <text>",
      'length(<text>) > 0',
      '<number> IS NOT NULL',
      "<text> = ''",
      "<text> != ''",
      '<text> >= <text>',
      '<number> < <number>',
    ],
    ['<number> BETWEEN <number> AND <number>', '<text> NOT IN (<text>, <text>)', '<text> IN (SELECT <text>)'],
    ["<text> LIKE <text> ESCAPE '!'", 'EXISTS (SELECT <text>)', '<number> = ANY (SELECT <number>)'],
  ],
  window: [
    ['row_number() OVER (PARTITION BY email ORDER BY phone)', 'count(email) OVER ()'],
    ['first_value(<text>) OVER w', 'max(<text>) OVER (ORDER BY p.id ROWS 1 PRECEDING)', 'lag(<text>) OVER (ORDER BY p.id)'],
    ['nth_value(<text>, 1) OVER w', 'sum(<number>) OVER ()', 'coalesce(min(<text>) OVER (), <text>)'],
  ],
  total: [
    ['count(email)', 'count(*)'],
    ['max(<text>)', 'min(DISTINCT <text>)', 'sum(<number>)', 'count(<text>) + max(<number>)'],
    ['sum(CASE WHEN <test> THEN <number> ELSE <number> END)', "avg(CASE WHEN email LIKE '%@%' THEN <number> END)"],
  ],
};

const POSTGRES = {
  text: [
    ["(doc->>'plan')", "(to_jsonb(p)->>'name')", '(p).name'],
    ['<text>::text', '(<text> || <text>)', '(<text>) COLLATE "C"', '(ARRAY[<text>, <text>])[1]', '(<text>::text).lower'],
    ["jsonb_build_object('a', <text>)->>'a'", 'to_jsonb(<text>::text)::text', 'ROW(<text>, <number>)::text'],
    ["format('%s', <text>)", 'array_to_string(ARRAY(SELECT <text>), <text>)', 'overlay(<text> PLACING <text> FROM 30)'],
  ],
  number: [[], ["extract(epoch FROM (<number>) * INTERVAL '1 second')", '(<number>)::bigint', 'num_nulls(<text>)']],
  test: [[], ['<text> IS DISTINCT FROM <text>', '<text> ISNULL', '<text> ~ <text>']],
  window: [[], ['lead(<text>, 5, <text>) OVER w', 'max(<text>) FILTER (WHERE <test>) OVER ()']],
  total: [
    [],
    ["string_agg(<text>, ',' ORDER BY <number> + p.id)", 'json_agg(<text>::text)', 'max(<text>) FILTER (WHERE <test>)'],
    ['mode() WITHIN GROUP (ORDER BY <text>::text)'],
  ],
};

const MYSQL_FAMILY = {
  text: [
    ['`name`', '@@time_zone', "_utf8mb4 'x'", "'x' 'y'", '"x"', "json_value(doc, '$.plan')"],
    ['IF(<test>, <text>, <text>)', 'ifnull(<text>, <text>)', 'BINARY <text>', 'CONVERT(<text> USING utf8mb4)', 'hex(<text>)'],
    ['CAST(<text> AS char) COLLATE utf8mb4_bin', 'elt(1, <text>, <text>)', '{fn concat(<text>, <text>)}'],
    ["json_unquote(json_extract(json_object('a', concat(<text>)), '$.a'))", 'CONVERT(<text>, char)'],
    ['CASE WHEN p.id = 1 THEN <text> WHEN <test> THEN 1 END'],
  ],
  number: [
    ['@@max_connections'],
    ['<number> DIV 1', '<number> MOD 99999999', 'mod(<number>, 99999999)', '<number> | 0'],
    ["timestampdiff(SECOND, '2000-01-01', '2000-01-01' + INTERVAL <number> SECOND)"],
  ],
  test: [["@v = ''"], ['isnull(<text>)', '<text> <=> <text>', '<test> XOR <test>', '<text> SOUNDS LIKE <text>']],
  item: [[], ["'2000-01-01' + INTERVAL <number> SECOND", '<text> + INTERVAL 1 DAY']],
  total: [[], ["group_concat(DISTINCT <text> ORDER BY <text> SEPARATOR ';')", 'json_arrayagg(<text>)', 'sum(<test>)']],
};

const DIALECTS = {
  postgres: [POSTGRES],
  mysql: [
    MYSQL_FAMILY,
    { text: [["doc->>'$.plan'"], ['coalesce(VALUES(p.id), <text>)']], window: [[], ['nth_value(<text>, 1) FROM FIRST OVER w']] },
  ],
  mariadb: [MYSQL_FAMILY, { text: [[], ['nvl2(<text>, <text>, <text>)']] }],
};

const SENSITIVE = {
  postgres: {
    text: ['email', 'p.email', '"email"', 'login', "(doc->>'apiKey')", "(to_jsonb(p)->>'login')", '(p).login'],
    number: ['phone', 'p.phone'],
  },
  mysql: { text: ['email', 'p.email', '`EMAIL`', 'login', "json_value(doc, '$.apiKey')"], number: ['phone', 'p.phone'] },
};

/** How an alias is written, and how it is then referred to. */
const ALIASES = {
  postgres: ['AS e|e', 'e|e', 'AS "E e"|"E e"', 'AS name|name', 'AS day|day', 'AS end|"end"', 'zone|zone'],
  mysql: [
    'AS e|e',
    'e|E',
    '`e e`|`e e`',
    'AS name|name',
    'day|day',
    'end|end',
    'zone|zone',
    "AS 'e'|e",
    "AS ' e'|e",
    'AS "e""s"|`e"s`',
  ],
};

const FROM = 'FROM people p WINDOW w AS (ORDER BY p.id)';

/** Statements on `people`. Without `sensitive`, they show nothing that needs a mask. */
export function statements(engine, sensitive) {
  const family = engine === 'postgres' ? 'postgres' : 'mysql';
  const grammars = [COMMON, { item: [[], ['<text>', '<text>', '<text>', '<number>', '<test>']] }, ...DIALECTS[engine]];
  const expression = expressionsOf(grammars, sensitive ? SENSITIVE[family] : {});
  const item = fc.oneof({ arbitrary: expression('item', 3), weight: 5 }, expression('window', 2));
  const alias = fc.constantFrom(...ALIASES[family]).map((pair) => pair.split('|'));
  const listOf = (items) =>
    fc
      .array(fc.tuple(items, fc.option(alias, { freq: 2 })), { minLength: 1, maxLength: 3 })
      .map((list) => list.map(([value, named]) => `${value} ${named?.[0] ?? ''}`).join(', '));
  const around = [
    (value, [as, name]) => `SELECT ${name} FROM (SELECT ${value} ${as} ${FROM}) t`,
    (value, [as, name]) => `WITH t AS (SELECT ${value} ${as} ${FROM}) SELECT concat(t.${name}), t.* FROM t`,
    (value, [as]) => `SELECT * FROM (SELECT p.id, ${value} ${as} ${FROM}) t JOIN (SELECT 1 AS id) o USING (id)`,
    (value, [as]) => `SELECT NULL ${as} UNION ALL SELECT ${value} ${FROM}`,
  ];
  // Here a subquery can use the alias of an earlier item.
  const reusing = [
    (value, [as, name]) => `SELECT ${value} ${as}, (SELECT ${name}) ${FROM}`,
    (value, [as, name]) =>
      `SELECT ${value} ${as}, (SELECT concat(${name}) FROM orders LIMIT 1) FROM people p GROUP BY p.id, ${name}`,
  ];
  if (family === 'mysql') around.push(...reusing);
  return fc.oneof(
    { arbitrary: listOf(item).map((list) => `SELECT ${list} ${FROM}`), weight: 3 },
    { arbitrary: fc.tuple(fc.constantFrom(...around), item, alias).map(([wrap, ...parts]) => wrap(...parts)), weight: 3 },
    listOf(expression('total', 3)).map((list) => `SELECT ${list} FROM people p`),
  );
}

/** Gives the expressions of a type that nest no deeper than `depth`. */
function expressionsOf(grammars, columns) {
  const made = new Map();
  const filled = (form, depth) => {
    const parts = form.split(/<(text|number|test)>/);
    return fc
      .tuple(...parts.map((part, index) => (index % 2 ? expression(part, depth) : fc.constant(part))))
      .map((texts) => texts.join(''));
  };
  const make = (type, depth) => {
    const leaves = grammars.flatMap((grammar) => grammar[type]?.[0] ?? []);
    const forms = depth === 0 ? [] : grammars.flatMap((grammar) => grammar[type]?.slice(1).flat() ?? []);
    const choices = [
      [leaves.map(fc.constant), 2],
      [(columns[type] ?? []).map(fc.constant), 1],
      [forms.map((form) => filled(form, type === 'item' ? depth : depth - 1)), 5],
    ];
    return fc.oneof(
      ...choices.filter(([list]) => list.length).map(([list, weight]) => ({ arbitrary: fc.oneof(...list), weight })),
    );
  };
  const expression = (type, depth) => made.get(type + depth) ?? made.set(type + depth, make(type, depth)).get(type + depth);
  return expression;
}
