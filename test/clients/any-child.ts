const USUAL = { table: 'orders', column: 'note', sql: 'SELECT id FROM orders', key: 'user:1', word: 'order' };

/** Plausible arguments for any child of a manifest, for checks that go over all of them. */
export function argumentsFor({ name, input_schema: { properties = {}, required = [] } }, subject = USUAL) {
  const { table, column, sql, key, word } = subject;
  const known = { table, object: table, sql, other_sql: sql, command: `TYPE ${key}`, question: word, query: word, text: word };
  // These take one of several arguments, so none is marked as required.
  const oneOf = /^(get_query_profile|diagnose_(query_performance|search_query))$/.test(name)
    ? ['sql']
    : name === 'diagnose_ingestion'
      ? ['table']
      : [];
  const valueOf = (argument, { type, enum: choices, const: fixed }) =>
    known[argument] ?? fixed ?? choices?.[0] ?? { string: column, integer: 1, boolean: true, array: [column], object: {} }[type];
  return Object.fromEntries([...required, ...oneOf].map((argument) => [argument, valueOf(argument, properties[argument])]));
}
