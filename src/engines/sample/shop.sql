-- A small tea and coffee shop. Every row is generated, and the seed makes each copy the same.
SELECT setseed(0.42);
CREATE EXTENSION vector;
CREATE TYPE order_status AS ENUM ('new', 'paid', 'shipped', 'refunded');

CREATE TABLE customers (
  id integer PRIMARY KEY,
  name text NOT NULL,
  email text NOT NULL UNIQUE,
  country char(2) NOT NULL,
  signed_up date NOT NULL
);
COMMENT ON TABLE customers IS 'People and cafés that buy from the shop';
COMMENT ON COLUMN customers.country IS 'ISO 3166 code';
INSERT INTO customers
SELECT n, 'Customer ' || n, 'customer' || n || '@example.com',
  (ARRAY['DE', 'US', 'GB', 'FR', 'JP', 'CN', 'BR', 'IN'])[1 + floor(random() ^ 1.6 * 8)], DATE '2024-01-01' + (random() * 360)::int
FROM generate_series(1, 2000) n;

CREATE TABLE products (
  id integer PRIMARY KEY,
  name text NOT NULL,
  category text NOT NULL,
  price numeric(8, 2) NOT NULL,
  description text NOT NULL,
  embedding vector(8) NOT NULL
);
COMMENT ON TABLE products IS 'The catalogue of teas and coffees';
COMMENT ON COLUMN products.price IS 'List price in euros';
COMMENT ON COLUMN products.embedding IS 'Taste as a vector: tea, coffee, floral, smoky, fruity, nutty, sweet, strong';
INSERT INTO products
SELECT row_number() OVER (ORDER BY kind.n, taste.n), initcap(taste.name) || ' ' || kind.name, kind.category,
  round((6 + random() * 24)::numeric, 2),
  format('A %s %s with notes of %s. Best %s.', taste.name, kind.name, taste.notes, kind.served),
  ARRAY[(kind.category = 'tea')::int, (kind.category = 'coffee')::int, (taste.n = 1)::int, (taste.n = 2)::int,
    (taste.n = 3)::int, (taste.n = 4)::int, (taste.n = 5)::int, kind.strength]::vector
FROM (VALUES
  (1, 'white tea', 'tea', 0.1, 'in the evening'), (2, 'green tea', 'tea', 0.3, 'brewed cool'),
  (3, 'oolong', 'tea', 0.5, 'steeped several times'), (4, 'black tea', 'tea', 0.7, 'at breakfast'),
  (5, 'decaf', 'coffee', 0.2, 'after dinner'), (6, 'filter coffee', 'coffee', 0.6, 'poured by hand'),
  (7, 'cold brew', 'coffee', 0.8, 'over ice'), (8, 'espresso', 'coffee', 1.0, 'with a little milk')
) kind(n, name, category, strength, served), (VALUES
  (1, 'floral', 'jasmine and rose'), (2, 'smoky', 'pine and leather'), (3, 'fruity', 'peach and berries'),
  (4, 'nutty', 'almond and hazelnut'), (5, 'sweet', 'honey and caramel')
) taste(n, name, notes);
CREATE INDEX products_by_taste ON products USING hnsw (embedding vector_cosine_ops);
CREATE INDEX products_by_words ON products USING gin (to_tsvector('english', description));

CREATE TABLE orders (
  id integer PRIMARY KEY,
  customer_id integer NOT NULL REFERENCES customers,
  status order_status NOT NULL,
  ordered_at timestamp(0) NOT NULL,
  total numeric(10, 2) NOT NULL
);
COMMENT ON TABLE orders IS 'One row a purchase; revenue counts paid and shipped orders';
COMMENT ON COLUMN orders.total IS 'Sum of the order''s items, in euros';
CREATE INDEX orders_by_customer ON orders (customer_id);

CREATE TABLE order_items (
  order_id integer NOT NULL,
  line smallint NOT NULL,
  product_id integer NOT NULL REFERENCES products,
  quantity smallint NOT NULL,
  unit_price numeric(8, 2) NOT NULL,
  PRIMARY KEY (order_id, line)
);
COMMENT ON TABLE order_items IS 'What each order holds, at the price it was sold for';
INSERT INTO order_items
SELECT order_id, line, product_id, quantity, price
FROM (
  SELECT order_id, line, 1 + floor(random() ^ 1.5 * 40)::int AS product_id, 1 + floor(random() * 4) AS quantity
  FROM generate_series(1, 8000) order_id, generate_series(1, 1 + order_id % 3) line
) drawn JOIN products ON products.id = product_id ORDER BY order_id, line;
INSERT INTO orders
SELECT order_id, 1 + floor(random() ^ 1.3 * 2000),
  (ARRAY['shipped', 'shipped', 'shipped', 'shipped', 'shipped', 'paid', 'paid', 'new', 'refunded'])[1 + floor(random() * 9)]::order_status,
  TIMESTAMP '2025-01-01' + sqrt(order_id / 8001.0) * INTERVAL '365 days', sum(quantity * unit_price)
FROM order_items GROUP BY order_id ORDER BY order_id;
ALTER TABLE order_items ADD FOREIGN KEY (order_id) REFERENCES orders;

-- customer_id has no index on purpose: it makes the sample's slow query.
CREATE TABLE page_views (
  id integer PRIMARY KEY,
  customer_id integer NOT NULL,
  product_id integer NOT NULL,
  viewed_at timestamp(0) NOT NULL
);
COMMENT ON TABLE page_views IS 'Each visit to a product page';
INSERT INTO page_views
SELECT n, 1 + floor(random() * 2000), 1 + floor(random() * 40), TIMESTAMP '2025-01-01' + n * INTERVAL '262 seconds'
FROM generate_series(1, 120000) n;
ALTER TABLE page_views ADD FOREIGN KEY (customer_id) REFERENCES customers, ADD FOREIGN KEY (product_id) REFERENCES products;

CREATE VIEW monthly_revenue AS
SELECT date_trunc('month', ordered_at)::date AS month, count(*) AS orders, sum(total) AS revenue
FROM orders WHERE status IN ('paid', 'shipped') GROUP BY 1;
COMMENT ON VIEW monthly_revenue IS 'Sales by month, in euros';

-- A process serves one database, so the other is kept out of listings.
UPDATE pg_database SET datallowconn = false WHERE datname = 'postgres';
ANALYZE;
