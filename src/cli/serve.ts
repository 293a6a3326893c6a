import { Option, type Command } from 'commander';
import type { Offer } from '../mcp/edition';
import { sluiceHome } from '../runtime/home';
import { addDorisFlags, dorisVariables, refuseDorisFlags, refuseFlags } from './doris-flags';
import { commandCaller, connectionSource, withRuntime, withRuntimeOptions, type RuntimeOptions } from './runtime-options';
import type { HttpOptions } from './service-settings';
import { repeatable } from './token';

interface ServeOptions extends RuntimeOptions, HttpOptions {
  transport?: 'stdio' | 'http';
  mode?: Offer['mode'];
  compat?: 'doris';
}

const HTTP_ONLY = ['host', 'port', 'service', 'publicUrl', 'tlsCert', 'tlsKey', 'trustProxy'];

const EXAMPLES = `
Examples:
  One database, for a client that starts Sluice itself:
    sluice serve --url postgres://reader@localhost/shop
  HTTP on this machine. It makes a token, and says where that is:
    sluice serve --url postgres://reader@localhost/shop --transport http
  A team, each with a token for their own connection in connections.json:
    sluice token create ana --connection shop-ana
    sluice serve --transport http --host 0.0.0.0 --public-url https://sluice.example.com:3000 \\
      --tls-cert cert.pem --tls-key key.pem
  Behind a proxy that ends TLS:
    sluice serve --transport http --host 0.0.0.0 --public-url https://sluice.example.com \\
      --trust-proxy 10.0.0.0/24
  In place of doris-mcp-server, with its flags, variables, .env and token file:
    sluice serve --compat doris --transport http --doris-host fe1 --doris-user reader

The service file, for other ways to sign in and for limits:
  "oauth": {"issuer": URL, "clientId": ID, "clientSecret": "\${env:NAME}"}
  "jwt": {"issuer": ISS, "audience": AUD, "publicKey": FILE}     or "jwksUrl", or "secret"
  "identities": [{"match": {"groups": "analysts"}, "connections": ["shop"]}]     for oauth and jwt
  "databaseLogin": {"connections": ["shop"]}     users sign in with their database accounts
  "limits": {"requestsPerMinute": 600, "concurrentCalls": 8, "bodyBytes": 4194304}
  "allowedHosts": [NAME], "allowedOrigins": [ORIGIN]`;

export function addServeCommand(program: Command): void {
  const choice = (flags: string, meaning: string, ...choices: string[]) => new Option(flags, meaning).choices(choices);
  const command = withRuntimeOptions(program.command('serve').description('serve the tools to MCP clients'))
    .addOption(
      new Option('--attach', "use the running editor's connections, passwords and prompts").conflicts([
        'url',
        'config',
        'compat',
      ]),
    )
    .addOption(choice('--transport <transport>', 'stdio unless given', 'stdio', 'http'))
    .addOption(choice('--mode <mode>', 'a tool for each domain, or with flat for each child', 'hierarchical', 'flat'))
    .addOption(choice('--compat <server>', 'stand in for Apache Doris MCP Server 1.0', 'doris'))
    .optionsGroup('HTTP (POST /mcp, GET /live, GET /ready):')
    .option('--host <host>', 'the address to listen on (default: 127.0.0.1)')
    .option('--port <port>', '0 takes a free one (default: 3000)')
    .option('--no-auth', 'ask for no token; only on loopback')
    .option('--public-url <url>', 'the address that clients use')
    .option('--tls-cert <file>', 'serve HTTPS with this PEM certificate chain')
    .option('--tls-key <file>', 'its private key')
    .option('--trust-proxy <address>', 'a proxy or subnet whose X-Forwarded headers count; repeatable', repeatable)
    .option('--service <file>', 'a service file in place of ~/.sluice/service.json')
    .addHelpText('after', EXAMPLES)
    .action(serve);
  addDorisFlags(command);
}

async function serve(options: ServeOptions): Promise<void> {
  const doris = options.compat && (await (await import('../mcp/doris/setup')).readDorisSetup(dorisVariables(options)));
  const http = (options.transport ?? doris?.transport) === 'http';
  if (!doris) refuseDorisFlags(options);
  if (!doris && !http) refuseFlags(options, HTTP_ONLY, '--transport http');
  if (http && options.attach) throw new Error("--attach lends one person's editor, so it needs --transport stdio.");

  const edition = doris?.edition ?? (await import('../mcp/edition')).OWN_EDITION;
  const offer: Offer = { mode: options.mode ?? doris?.mode ?? 'hierarchical', edition };
  const output = doris ? 'json' : options.output;
  const source = doris && (options.url ?? options.config) === undefined ? doris.source : connectionSource(options);
  await withRuntime({ ...options, source }, async (runtime, stop) => {
    if (http) {
      const [{ serveOverHttp }, { serviceSettings }] = await Promise.all([
        import('../mcp/http/service'),
        import('./service-settings'),
      ]);
      const { entry, otherTokens } = doris?.http() ?? {};
      const settings = serviceSettings(options, entry);
      return serveOverHttp({ ...offer, settings, source, output, otherTokens, home: sluiceHome() }, runtime, stop);
    }
    const { serveOverStdio } = await import('../mcp/stdio');
    const call = options.attach ? (await import('./attach')).throughEditor(runtime.surroundings.home) : undefined;
    await serveOverStdio(runtime, { ...commandCaller('stdio', options), output, scopes: edition.scopes }, stop, {
      ...offer,
      call,
    });
  });
}
