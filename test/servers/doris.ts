import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { SHARED } from '../cases/load';
import { addBuiltIns } from './doris/built-ins';
import { feAnswer } from './doris/plans';
import { serveConnection } from './doris/protocol';
import { dorisFailure, runText } from './doris/statements';

export { dorisFailure, feAnswer };
export { recordsOf } from './doris/tables';

/** `root` may do anything. `reader` holds only Select_priv on `shop`. */
export const DORIS_PASSWORDS = { root: '', reader: 'reader-Pa55' };

/** A real output from `shared/samples/doris/results`, as a result for `on` or `table`. */
export const dorisSample = (name) => JSON.parse(readFileSync(join(SHARED, `samples/doris/results/${name}.json`), 'utf8'));

async function listen(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.unref().on('error', () => {})));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { port: server.address().port, stop: () => (server.close(), sockets.forEach((socket) => socket.destroy())) };
}

/**
 * A stand-in for Apache Doris, which cannot be installed: one FE with its SQL and HTTP ports, and one BE's HTTP port. Like Doris
 * it runs every statement in a text, reports errors as 1105, and is never read-only. It fails on any statement that it does not
 * know. A test teaches it more, and what is added last wins:
 *
 * - `on(pattern, answer)`: the pattern sees a statement with single spaces, no comments and no backticks. The answer is a result,
 *   or a function of (match, session) that gives one, gives nothing for OK, or throws `dorisFailure(text)`.
 * - `table('catalog.db.name' or 'function()', result)`: serves simple SELECTs, and DESC.
 * - `route(pattern, answer, 'fe' or 'be')`: a string, an object sent as JSON, or a function of (match, {user, response}).
 * - `guarded`: pairs of a pattern and the right that `reader` needs for it, until `root` sends the GRANT.
 *
 * A result is `{columns: ['name' or ['name', 'BIGINT']], rows}`.
 * `statements`, `requests`, `writes` and `unknown` record what came.
 */
export async function startDoris({ version = '3.0.8', cloud = false, comment, frontends, backends, variables = {} } = {}) {
  const build = `doris-${version}-rc01-43f06a5e26`;
  const doris = {
    engine: 'doris',
    version,
    build,
    comment: comment ?? `Doris version ${build}${cloud ? ' (Cloud Mode)' : ''}`,
    passwords: { ...DORIS_PASSWORDS },
    variables,
    sessions: new Set(),
    grants: new Set(),
    guarded: [],
    auditing: true,
    handlers: [],
    tables: new Map(),
    routes: [],
    statements: [],
    requests: [],
    writes: [],
    unknown: [],
    nextId: 1,
    atLeast: (wanted) => version.localeCompare(wanted, 'en', { numeric: true }) >= 0,
    on: (pattern, answer) => void doris.handlers.unshift({ pattern, answer }),
    table: (name, result) => void doris.tables.set(name, result),
    route: (pattern, answer, node = 'fe') => void doris.routes.unshift({ pattern, answer, node }),
  };
  const sql = await listen(createServer((socket) => serveConnection(socket, doris, runText)));
  const [fe, be] = await Promise.all(['fe', 'be'].map((node) => listen(createHttpServer(serveHttp(doris, node)))));
  const urlFor = (user, { path = 'shop', scheme = 'doris' } = {}) =>
    `${scheme}://${user}${doris.passwords[user] ? `:${doris.passwords[user]}` : ''}@127.0.0.1:${sql.port}/${path}` +
    `?http_port=${fe.port}&be_hosts=127.0.0.1&be_http_port=${be.port}`;
  const stop = () => [sql, fe, be].forEach((server) => server.stop());
  Object.assign(doris, { port: sql.port, httpPort: fe.port, beHttpPort: be.port, url: urlFor('root'), urlFor, stop });
  addBuiltIns(doris, { frontends, backends });
  return doris;
}

function serveHttp(doris, node) {
  return async (request, response) => {
    const [, user, password] = /^(.*?):(.*)$/.exec(atob(request.headers.authorization?.slice(6) ?? '')) ?? [];
    doris.requests.push({ node, user, method: request.method, path: request.url });
    if (user === undefined || doris.passwords[user] !== password)
      return response.end(JSON.stringify(feAnswer('Access denied', 401)));
    const route = doris.routes.find((route) => route.node === node && route.pattern.test(request.url));
    if (!route) return response.writeHead(404).end();
    const { pattern, answer } = route;
    const body = typeof answer === 'function' ? await answer(pattern.exec(request.url), { user, response }) : answer;
    response.end(typeof body === 'object' ? JSON.stringify(body) : body);
  };
}
