import { execFile, execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { eventually, freePort, restartable, scratchFolder } from './process';
import { findProgram, onPath } from './programs';

/** A certificate for 127.0.0.1 that is its own authority. */
export function makeCertificate() {
  const folder = scratchFolder();
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(folder, name));
  const request = ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-subj', '/CN=test'];
  execFileSync(onPath('openssl'), [...request, '-addext', 'subjectAltName=IP:127.0.0.1', '-out', cert, '-keyout', key], {
    stdio: 'pipe',
  });
  return { cert, key };
}

/** A throw-away Redis. `admin(...arguments)` runs a command with `redis-cli` and gives its output; `admin.lines` runs many. */
export async function startRedis({ flags = [], tls = false, certificate = tls && makeCertificate() } = {}) {
  const program = findProgram('redis');
  const port = await freePort();
  const { cert, key } = certificate || {};
  const listening = cert
    ? [
        '--port',
        0,
        '--tls-port',
        port,
        '--tls-cert-file',
        cert,
        '--tls-key-file',
        key,
        '--tls-ca-cert-file',
        cert,
        '--tls-auth-clients',
        'no',
      ]
    : ['--port', port];
  const cli = (args, input) =>
    new Promise((resolve, reject) => {
      const all = ['-c', '-h', '127.0.0.1', '-p', port, ...(cert ? ['--tls', '--cacert', cert] : []), ...args].map(String);
      const done = (error, output) => (error ? reject(error) : resolve(output.trimEnd()));
      execFile(join(dirname(program), 'redis-cli'), all, { maxBuffer: 1e8 }, done)
        .stdin.on('error', () => {})
        .end(input);
    });
  const admin = Object.assign((...args) => cli(args), { lines: (lines) => cli([], lines.join('\n')) });
  const args = [...listening, '--bind', '127.0.0.1', '--save', '', '--dir', scratchFolder(), ...flags].map(String);
  const server = await restartable(program, args, { ready: async () => (await admin('PING')) === 'PONG' });
  const urlFor = (account) =>
    `${cert ? 'rediss' : 'redis'}://${account ? `${account}@` : ''}127.0.0.1:${port}${cert ? `?sslrootcert=${cert}` : ''}`;
  return { ...server, engine: 'redis', port, url: urlFor(), urlFor, admin };
}

/** Three primaries. The result is the first node, with all of them as `nodes`. */
export async function startRedisCluster({ tls = false } = {}) {
  const certificate = tls && makeCertificate();
  const starting = [0, 1, 2].map(async () => {
    const busPort = await freePort();
    const flags = ['--cluster-enabled', 'yes', '--cluster-port', busPort, '--tls-cluster', tls ? 'yes' : 'no'];
    return { ...(await startRedis({ flags, certificate })), busPort };
  });
  const nodes = await Promise.all(starting);
  for (const [index, { admin }] of nodes.entries()) {
    await admin('CLUSTER', 'ADDSLOTSRANGE', index * 5462, Math.min(index * 5462 + 5461, 16383));
    for (const other of nodes.slice(0, index)) await admin('CLUSTER', 'MEET', '127.0.0.1', other.port, other.busPort);
  }
  for (const { admin } of nodes) await eventually(async () => (await admin('CLUSTER', 'INFO')).includes('cluster_state:ok'));
  return { ...nodes[0], nodes, stop: () => Promise.all(nodes.map((node) => node.stop())) };
}
