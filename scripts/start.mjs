import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { installAndBuild, run } from './dependencies.mjs';

const FIRST_CALLS = {
  'db_catalog.get_schema_context': { question: 'revenue by customer country', max_chars: 900 },
  'db_query.execute_query': {
    sql: 'SELECT country, sum(total) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC',
    max_rows: 5,
  },
};

const onPath = (name) => process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, name)));

installAndBuild();
const editor = ['code', 'code-insiders', 'codium'].find(onPath);
if (editor) {
  run(editor, '--new-window', `--extensionDevelopmentPath=${process.cwd()}`);
} else {
  console.log('No VS Code on PATH, so here are the first tool calls, on the sample database.');
  for (const [target, args] of Object.entries(FIRST_CALLS)) {
    console.log(`\n$ sluice call ${target} '${JSON.stringify(args)}' --url sample:`);
    run(process.execPath, 'dist/cli.js', 'call', target, JSON.stringify(args), '--url', 'sample:');
  }
  console.log('\nTo use Sluice in VS Code:\n  npm run package\n  code --install-extension sluice.vsix');
}
