import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { connectionsFileSchema } from '../src/runtime/connections/settings';
import { describeDomain, DOMAINS } from '../src/tools/domains';
import { inputSchemaOf, REQUEST_JSON_SCHEMA } from '../src/tools/schemas';
import { typeOf } from '../src/tools/text/signature';

const ROOT = join(__dirname, '..');
const MARK = '<!-- The rest of this page is made by `npm run generate`. -->';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const table = (...rows) =>
  rows
    .toSpliced(1, 0, Array(rows[0].length).fill('---'))
    .map((cells) => `| ${cells.map((cell) => String(cell).replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
const page = (path, parts) => `${read(path).split(MARK)[0]}${MARK}\n\n${parts.join('\n\n')}\n`;

function manifest() {
  const content = JSON.parse(read('package.json'));
  content.contributes.languageModelTools = DOMAINS.map((domain) => ({
    name: domain.name,
    displayName: domain.title,
    userDescription: domain.summary,
    modelDescription: describeDomain(domain),
    toolReferenceName: domain.name,
    canBeReferencedInPrompt: true,
    icon: `$(${domain.icon})`,
    tags: ['sluice', 'database'],
    ...(domain.when && { when: domain.when }),
    inputSchema: REQUEST_JSON_SCHEMA,
  }));
  return json(content);
}

function childRow(child) {
  const { properties = {}, required = [] } = inputSchemaOf(child);
  const args = Object.entries(properties).map(([name, schema]) => {
    const type = typeOf(schema);
    return `\`${name}${required.includes(name) ? '' : '?'}${type === 'string' ? '' : `: ${type}`}\``;
  });
  const engines = child.variants ? [...new Set(child.variants.flatMap((variant) => variant.engines))].join(', ') : 'any';
  return [`\`${child.name}\``, child.description, args.join(', '), engines];
}

async function reasonTables() {
  const folder = join(ROOT, 'src/errors/reasons');
  const tables = readdirSync(folder).map(async (file) => {
    const reasons = Object.values(await import(join(folder, file))).filter((reason) => reason.meaning);
    const rows = reasons.map(({ name, code, status, retryable, meaning }) => [
      `\`${name}\``,
      `\`${code}\``,
      `${status}${retryable ? ', retryable' : ''}`,
      meaning,
    ]);
    const title = file.replace('.ts', '').replaceAll('-', ' ');
    return `### ${title[0].toUpperCase()}${title.slice(1)}\n\n${table(['`reason_code`', '`code`', 'Status', 'Meaning'], ...rows)}`;
  });
  return Promise.all(tables);
}

/** The files that derive from the code, by path. A test fails when one drifts. */
export async function generatedFiles() {
  const domains = DOMAINS.map(
    (domain) =>
      `## ${domain.name}\n\n${table(['Child', 'What it gives', 'Arguments', 'Engines'], ...domain.children.map(childRow))}`,
  );
  return {
    'package.json': manifest(),
    'schemas/connections.schema.json': json(z.toJSONSchema(connectionsFileSchema, { io: 'input', target: 'draft-7' })),
    'docs/tools.md': page('docs/tools.md', domains),
    'docs/reason-codes.md': page('docs/reason-codes.md', await reasonTables()),
  };
}
