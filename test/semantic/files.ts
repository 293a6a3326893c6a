import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../servers/process';

const ansi = (text) => `expression: {dialects: [{dialect: ANSI_SQL, expression: "${text}"}]}`;

export const MODEL = `version: "0.2.0.dev0"
semantic_model:
  - name: retail
    datasets:
      - name: people
        source: shop.buyers
        primary_key: [id]
        ai_context: {synonyms: [patrons], examples: [${'Who are they? '.repeat(60).replaceAll('?', '')}]}
        fields:
          - {name: id, ${ansi('id')}, datatype: Integer}
          - {name: market, ${ansi('country')}, datatype: String, ai_context: {synonyms: [territory]}}
      - name: sales
        source: shop.deals
        fields:
          - {name: buyer, ${ansi('buyer_id')}}
          - {name: amount, ${ansi('amt')}, datatype: Decimal}
          - {name: cost, ${ansi('secret_cost')}, datatype: Decimal}
    relationships:
      - {name: bought_by, from: sales, to: people, from_columns: [buyer], to_columns: [id]}
    metrics:
      - {name: revenue, ${ansi('SUM(sales.amount)')}, ai_context: {synonyms: [takings]}}
      - {name: margin, ${ansi('SUM(sales.amount - sales.cost)')}}
`;

export const entry = (ref, file = 'retail.yaml') => `  ${ref}:
    model_file: ${file}
    tags: [money]
    route_profile: global
    datasets:
      people: {catalog: internal, database: shop, object: buyers, kind: table}
      sales: {catalog: internal, database: shop, object: deals, kind: table}
`;

export const BINDINGS = `api_version: doris-mcp.apache.org/ossie-binding/v1alpha1\nmodel_sources:\n${entry('retail/main')}`;

export const TABLES = `
  CREATE TABLE buyers (id int PRIMARY KEY, country varchar(2), email varchar(80));
  CREATE TABLE deals (buyer_id int, amt decimal(8, 2), secret_cost decimal(8, 2));
  INSERT INTO buyers VALUES (1, 'DE', 'a@example.com'), (2, 'FR', NULL)`;

export function modelFolder() {
  const folder = scratchFolder();
  const write = (model = MODEL, bindings = BINDINGS) => {
    writeFileSync(join(folder, 'retail.yaml'), model);
    writeFileSync(join(folder, 'bindings.yaml'), bindings);
  };
  write();
  return { folder, write, semantic: { bindings: join(folder, 'bindings.yaml') } };
}
