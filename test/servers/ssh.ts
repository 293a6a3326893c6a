import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { freePort, scratchFolder, startProcess } from './process';
import { findProgram } from './programs';

/** A port that refuses connections, and that no other server can take meanwhile: our own end of a connection holds it. */
async function refusingPort() {
  const holder = createServer((socket) => socket.unref())
    .listen(0, '127.0.0.1')
    .unref();
  await once(holder, 'listening');
  const socket = connect({ port: holder.address().port, host: '127.0.0.1', localAddress: '127.0.0.1' });
  await once(socket, 'connect');
  return socket.unref().localPort;
}

/** A throw-away sshd on loopback that lets this user forward ports and nothing else, with a client configuration for it. */
export async function startSshd() {
  const folder = scratchFolder();
  const file = (name) => join(folder, name);
  for (const key of ['host', 'user', 'stranger']) execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file(key)]);
  const [port, closedPort] = [await freePort(), await refusingPort()];
  const settings = [`ListenAddress 127.0.0.1:${port}`, `HostKey ${file('host')}`, `AuthorizedKeysFile ${file('user.pub')}`];
  settings.push('StrictModes no', 'PidFile none', 'UsePAM no', 'AuthenticationMethods publickey', 'MaxSessions 0');
  writeFileSync(file('sshd_config'), `${settings.join('\n')}\n`);
  writeFileSync(file('known_hosts'), `[127.0.0.1]:${port} ${readFileSync(file('host.pub'))}`);
  const hosts = {
    inner: ['ProxyJump bastion'],
    unknown: [`UserKnownHostsFile ${file('nothing')}`],
    locked: [`IdentityFile ${file('stranger')}`],
    down: [`Port ${closedPort}`],
    'behind-down': ['ProxyJump down'],
    'down-behind': ['ProxyJump bastion', `Port ${closedPort}`],
    '* !locked': [`IdentityFile ${file('user')}`],
    '*': [
      'HostName 127.0.0.1',
      `Port ${port}`,
      `User ${userInfo().username}`,
      `UserKnownHostsFile ${file('known_hosts')}`,
      'IdentitiesOnly yes',
      'IdentityAgent none',
    ],
  };
  writeFileSync(
    file('config'),
    Object.entries(hosts)
      .map(([name, lines]) => `Host ${name}\n${lines.join('\n')}\n`)
      .join(''),
  );
  // Run as root, sshd insists on the folder that its service would have made.
  if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true });
  async function ready() {
    const socket = connect(port, '127.0.0.1');
    return once(socket, 'data').finally(() => socket.destroy());
  }
  const server = await startProcess(findProgram('sshd'), ['-D', '-e', '-f', file('sshd_config')], { ready });
  return { ...server, port, closedPort, configFile: file('config') };
}
