import { InvalidArgumentError, Option, type Command } from 'commander';
import { connectionsPath, sluiceHome } from '../runtime/home';
import { row } from '../tools/text/escape';
import { connectionSource } from './runtime-options';

interface CreateOptions {
  connection?: string[];
  allConnections?: boolean;
  scope?: string[];
  days?: number;
  config?: string;
}

const DAY_MS = 86_400_000;

export const repeatable = (value: string, earlier: string[] = []) => [...earlier, ...value.split(',').map((item) => item.trim())];

export function addTokenCommand(program: Command): void {
  const token = program.command('token').description('manage the bearer tokens of the HTTP service');
  token
    .command('create')
    .description('print a new token, once; only its digest is kept')
    .argument('<name>', 'who it is for, as the audit log will show it')
    .option('--connection <name>', 'a connection that it may use; repeatable ("default" is the one of serve --url)', repeatable)
    .addOption(new Option('--all-connections', 'every connection granted to agents, now or later').conflicts('connection'))
    .option('--scope <scope>', 'narrow it, as with child:call:db_query:execute_query; repeatable', repeatable)
    .option('--days <number>', 'expire after this many days', daysOf)
    .option('--config <file>', 'the connections file that the service uses')
    .action(create);
  token.command('list').description('list the tokens and their states').action(list);
  token
    .command('revoke')
    .description('end a token; running services refuse its next request')
    .argument('<name>')
    .action(async (name: string) => (await import('../mcp/auth/token-file')).revokeToken(sluiceHome(), name));
}

function daysOf(text: string): number {
  if (Number(text) > 0 && Number(text) <= 36_500) return Number(text);
  throw new InvalidArgumentError('Give a number above 0 and up to 36500.');
}

async function create(name: string, { connection, allConnections, scope = [], days, config }: CreateOptions): Promise<void> {
  const [{ createToken }, { unknownScopes }] = await Promise.all([
    import('../mcp/auth/token-file'),
    import('../mcp/auth/scopes'),
  ]);
  if (!/^[\p{L}\p{N}_.@+-]{1,100}$/u.test(name)) throw new Error('A name is up to 100 letters, digits and _ . @ + -');
  if (!connection && !allConnections) throw new Error('Say what the token may reach: --connection NAME, or --all-connections.');
  const [unknown] = unknownScopes(scope);
  if (unknown !== undefined)
    throw new Error(`There is no scope "${unknown}". Scopes are exact, as in child:call:db_query:execute_query.`);
  // The service may be started on another file, so this is no error.
  const known = connectionSource({ config, output: 'text' }).current();
  for (const missing of connection?.filter((name) => name !== 'default' && !known.has(name)) ?? [])
    console.error(`sluice: ${config ?? connectionsPath(sluiceHome())} has no connection ${missing}.`);
  const expires_at = days === undefined ? undefined : new Date(Date.now() + days * DAY_MS).toISOString();
  process.stdout.write(
    `${await createToken(sluiceHome(), { name, connections: connection ?? 'all', scopes: scope, expires_at })}\n`,
  );
}

async function list(): Promise<void> {
  const { readTokens, stateOf } = await import('../mcp/auth/token-file');
  const rows = readTokens(sluiceHome()).map((token) => [
    token.name,
    stateOf(token),
    token.connections === 'all' ? '(all)' : token.connections.join(),
    token.scopes.join() || '(all)',
    token.created_at,
    token.expires_at ?? 'never',
  ]);
  process.stdout.write(`${[['name', 'state', 'connections', 'scopes', 'created', 'expires'], ...rows].map(row).join('\n')}\n`);
}
