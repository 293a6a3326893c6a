/** The stand-in's own tables, by `catalog.database.name`. A column is [name, type sent, declared type, comment]. */
export const SHOP = {
  'internal.shop.customers': {
    comment: 'People who buy',
    columns: [
      ['id', 'BIGINT', 'bigint'],
      ['name', 'VARCHAR', 'varchar(80)'],
      ['email', 'VARCHAR', 'varchar(200)', 'Where receipts go'],
    ],
    rows: [
      [1, 'Ada', 'ada@example.com'],
      [2, 'Bo', null],
    ],
    clauses:
      'UNIQUE KEY(`id`)\nDISTRIBUTED BY HASH(`id`) BUCKETS AUTO\n' +
      'PROPERTIES (\n"enable_unique_key_merge_on_write" = "true",\n"replication_num" = "1"\n)',
  },
  'internal.shop.orders': {
    columns: [
      ['id', 'BIGINT', 'bigint'],
      ['placed', 'DATE', 'date'],
      ['customer_id', 'BIGINT', 'bigint'],
      ['total', 'DECIMAL', 'decimalv3(12,2)'],
      ['note', 'TEXT', 'text', 'Not UNIQUE KEY(`note`)'],
    ],
    rows: Array.from({ length: 500 }, (_, index) => [
      index + 1,
      '2025-01-15',
      1 + (index % 2),
      `${index}.50`,
      `order ${index + 1}`,
    ]),
    clauses:
      "DUPLICATE KEY(`id`, `placed`)\nCOMMENT 'OLAP'\nPARTITION BY RANGE(`placed`)\n" +
      "(PARTITION p202501 VALUES [('2025-01-01'), ('2025-02-01')),\n" +
      "PARTITION p202502 VALUES [('2025-02-01'), ('2025-03-01')))\n" +
      'DISTRIBUTED BY HASH(`customer_id`) BUCKETS 8\nPROPERTIES (\n"replication_allocation" = "tag.location.default: 1"\n)',
    partitions: ['p202501', 'p202502'],
    indexes: [['idx_note', 'note', 'INVERTED', '("parser" = "english")']],
  },
  'internal.shop.big_orders': { type: 'VIEW', columns: [['id', 'BIGINT', 'bigint']], rows: [[500]] },
  'internal.shop.order_counts': {
    materialized: true,
    columns: [['orders', 'BIGINT', 'bigint']],
    rows: [[500]],
    clauses: 'DUPLICATE KEY(`orders`)\nDISTRIBUTED BY RANDOM BUCKETS 2',
  },
  'internal.my-db.events': { columns: [['kind', 'VARCHAR', 'varchar(20)']], rows: [['click']] },
  'hive.lake.trips': { columns: [['city', 'TEXT', 'text']], rows: [['Oslo']], partitions: ['year=2024', 'year=2025'] },
};
