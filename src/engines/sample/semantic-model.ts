const ansi = (expression: string) => ({ dialects: [{ dialect: 'ANSI_SQL', expression }] });
const called = (synonyms: string[]) => synonyms.length > 0 && { ai_context: { synonyms } };

const field = (name: string, datatype: string, ...synonyms: string[]) => ({
  name,
  expression: ansi(name),
  datatype,
  ...called(synonyms),
});

const metric = (name: string, expression: string, description: string, ...synonyms: string[]) => ({
  name,
  expression: ansi(expression),
  description,
  ...called(synonyms),
});

const link = (from: string, column: string, to: string) => ({
  name: `${from}_to_${to}`,
  from,
  to,
  from_columns: [column],
  to_columns: ['id'],
});

const SOLD = "orders.status IN ('paid', 'shipped')";

const datasets = [
  {
    name: 'customers',
    primary_key: ['id'],
    ...called(['buyers', 'clients']),
    fields: [
      field('id', 'Integer'),
      field('name', 'String'),
      field('country', 'String', 'market', 'region'),
      field('signed_up', 'Date'),
    ],
  },
  {
    name: 'products',
    primary_key: ['id'],
    ...called(['drinks', 'articles']),
    fields: [
      field('id', 'Integer'),
      field('name', 'String'),
      field('category', 'String', 'product type'),
      field('price', 'Decimal'),
    ],
  },
  {
    name: 'orders',
    primary_key: ['id'],
    ...called(['purchases']),
    fields: [
      field('id', 'Integer'),
      field('customer_id', 'Integer'),
      field('status', 'String'),
      field('ordered_at', 'DateTime', 'date', 'day', 'month', 'year'),
      field('total', 'Decimal'),
    ],
  },
  {
    name: 'order_items',
    primary_key: ['order_id', 'line'],
    fields: [
      ...['order_id', 'line', 'product_id', 'quantity'].map((name) => field(name, 'Integer')),
      field('unit_price', 'Decimal'),
    ],
  },
].map((dataset) => ({ ...dataset, source: `public.${dataset.name}` }));

const model = {
  name: 'shop',
  description: 'Sales of the sample tea and coffee shop',
  datasets,
  relationships: [
    link('orders', 'customer_id', 'customers'),
    link('order_items', 'order_id', 'orders'),
    link('order_items', 'product_id', 'products'),
  ],
  metrics: [
    metric('revenue', `SUM(CASE WHEN ${SOLD} THEN orders.total END)`, 'Euros from paid and shipped orders', 'sales', 'turnover'),
    metric('order_count', 'COUNT(DISTINCT orders.id)', 'Orders in any status'),
    metric('average_order_value', `AVG(CASE WHEN ${SOLD} THEN orders.total END)`, 'Euros an order', 'AOV', 'basket size'),
    metric('units_sold', `SUM(CASE WHEN ${SOLD} THEN order_items.quantity END)`, 'Packs in paid and shipped orders', 'volume'),
    metric(
      'item_revenue',
      `SUM(CASE WHEN ${SOLD} THEN order_items.quantity * order_items.unit_price END)`,
      'Revenue by item, for splitting by product or category',
    ),
  ],
};

const tables = datasets.map(({ name }) => [name, { catalog: 'internal', database: 'shop', object: name, kind: 'table' }]);

/** The sample's Ossie model and its binding, as the files that they would be. */
export const SAMPLE_FILES: Readonly<Record<string, string>> = {
  'shop.json': JSON.stringify({ version: '0.2.0.dev0', semantic_model: [model] }),
  'bindings.json': JSON.stringify({
    api_version: 'doris-mcp.apache.org/ossie-binding/v1alpha1',
    model_sources: { 'sample/shop': { model_file: 'shop.json', route_profile: 'global', datasets: Object.fromEntries(tables) } },
  }),
};
