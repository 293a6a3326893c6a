import { once } from 'node:events';
import { existsSync, mkdtempSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { spelt, type Endpoint, type Place } from '../../engines/endpoint';
import { unreachable } from '../../engines/unreachable';
import { connectionLost } from '../../engines/wire/channel';
import { CONNECTION_UNREACHABLE } from '../../errors/reasons/connections';
import { hasReason, type SluiceError } from '../../errors/sluice-error';
import type { ConnectionSettings } from '../connections/settings';
import { KeptProcess } from './kept-process';
import { failedHop, refusedForwarding, sshCommand, type Hop } from './ssh';

const START_TIMEOUT_MS = 30_000;
const POLL_MS = 25;
/** The time that a process gets to say why it dropped a connection. */
const EXPLANATION_MS = 150;

interface Tunnel {
  readonly process: KeptProcess;
  readonly local: Place;
  readonly startedAt: number;
  /** Something has been seen to listen on `local`. */
  open: boolean;
}

/** One connection's tunnels: a process for each place that it has needed, started again when it has ended. */
export class Tunnels {
  private readonly tunnels = new Map<string, Promise<Tunnel>>();
  private latest: Tunnel | undefined;
  private closed = false;

  constructor(
    private readonly settings: Pick<ConnectionSettings, 'ssh' | 'tunnelCommand'>,
    private readonly endpoint: Endpoint,
  ) {}

  /** Opens a session through the tunnel. A failure names its hop. */
  async through<T>(open: (tunnel: Endpoint['tunnel']) => Promise<T>): Promise<T> {
    for (;;) {
      try {
        const session = await open(this.to);
        if (this.latest) this.latest.open = true;
        return session;
      } catch (error) {
        if (!hasReason(error, CONNECTION_UNREACHABLE)) throw error;
        await this.explain(error);
      }
    }
  }

  /** Our end of the tunnel to `target`. */
  private readonly to = async (target: Place): Promise<Place> => {
    const key = spelt(target);
    const earlier = this.tunnels.get(key);
    const ended =
      earlier &&
      (await earlier.then(
        ({ process }) => process.status !== undefined,
        () => true,
      ));
    if (this.closed) throw connectionLost('Sluice closed it');
    if ((!earlier || ended) && this.tunnels.get(key) === earlier) this.tunnels.set(key, this.start(target));
    const tunnel = (this.latest = await this.tunnels.get(key)!);
    // kubectl ends when a connection is dropped unused, so there the session's own attempts do the waiting.
    const waits = this.settings.ssh || key !== spelt(this.endpoint);
    while (waits && !(tunnel.open ||= await listens(tunnel.local))) await this.whileStarting(tunnel);
    return tunnel.local;
  };

  /** Returns if the session should try again, and otherwise throws the hop's failure or `error`. */
  private async explain(error: SluiceError): Promise<void> {
    const { latest, settings } = this;
    if (!latest || error.details.hop) throw error;
    const nothingListens = error.details.cause === 'port' && error.details.transient;
    if (nothingListens && !latest.open) return this.whileStarting(latest);
    latest.open = true;
    if (error.details.cause === 'password' || error.details.cause === 'database') throw error;
    await Promise.race([latest.process.ended, sleep(EXPLANATION_MS)]);
    const { output, status } = latest.process;
    if (status !== undefined) throw this.failure(this.whyEnded(latest), { transient: true });
    const refused = settings.ssh && refusedForwarding(settings.ssh, output.stderr);
    if (refused) {
      output.stderr = '';
      throw this.failure(refused, { transient: true });
    }
    if (!error.details.transient) throw error;
    const why = `the tunnel is open, but the server behind it did not answer${lastWords(latest.process)}`;
    throw this.failure({ hop: 'server', why, hint: error.details.hint }, { transient: true });
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.allSettled([...this.tunnels.values()].map(async (tunnel) => (await tunnel).process.stop()));
  }

  private async whileStarting(tunnel: Tunnel): Promise<void> {
    await Promise.race([tunnel.process.ended, sleep(POLL_MS)]);
    if (tunnel.process.status !== undefined) throw this.failure(this.whyEnded(tunnel));
    if (performance.now() - tunnel.startedAt < START_TIMEOUT_MS) return;
    await tunnel.process.stop();
    const { ssh } = this.settings;
    throw this.failure({
      hop: ssh ? 'ssh' : 'command',
      why: `${ssh ? `ssh to ${ssh.host}` : 'tunnelCommand'} did not open its port in 30 s${lastWords(tunnel.process)}`,
    });
  }

  private async start(target: Place): Promise<Tunnel> {
    const { ssh, tunnelCommand = [] } = this.settings;
    // A cluster's own word names its nodes, and that word goes on a command line.
    if ('host' in target && !/^[\w:][\w.:-]*$/.test(target.host))
      throw this.failure({ hop: 'server', why: 'the host name is not a plain one' });
    const started = (local: Place, process: KeptProcess) => ({ local, process, startedAt: performance.now(), open: false });
    if (ssh) {
      // A socket in a private folder is closed to this machine's other users. ssh for Windows can only open a port.
      const scratch = process.platform === 'win32' ? undefined : mkdtempSync(join(tmpdir(), 'sluice-'));
      const local = scratch ? { path: join(scratch, 'tunnel') } : await freePort();
      return started(local, new KeptProcess({ command: sshCommand(ssh, local, target), scratch }));
    }
    const written = [tunnelCommand].flat().join(' ');
    const reaches = written.includes('{localPort}') && written.includes('{host}') && written.includes('{port}');
    if ('path' in target || (!reaches && spelt(target) !== spelt(this.endpoint))) {
      throw this.failure({
        hop: 'command',
        why: `tunnelCommand cannot lead to ${spelt(target)}`,
        hint: 'Use {host}, {port} and {localPort} in it.',
      });
    }
    const local = written.includes('{localPort}') ? await freePort() : target;
    const values = { ...target, localPort: local.port };
    const fill = (text: string) =>
      text.replace(/(?<!\$)\{(host|port|localPort)\}/g, (_, name: keyof typeof values) => String(values[name]));
    return started(
      local,
      new KeptProcess({ command: typeof tunnelCommand === 'string' ? fill(tunnelCommand) : tunnelCommand.map(fill) }),
    );
  }

  private whyEnded({ process }: Tunnel): Hop {
    if (this.settings.ssh) return failedHop(this.settings.ssh, process.output.stderr);
    const hint = 'Run it in a terminal to see why. It has to stay in the foreground.';
    return { hop: 'command', why: `tunnelCommand ended with exit status ${process.status}${lastWords(process)}`, hint };
  }

  private failure({ hop, why, hint }: Hop, more = {}): SluiceError {
    return unreachable(this.endpoint, 'tunnel', why, hint, { hop, ...more });
  }
}

function lastWords({ output }: KeptProcess): string {
  const line = output.stderr.trim().split('\n').at(-1)!.slice(0, 300);
  return line && ` (${line})`;
}

async function freePort(): Promise<{ host: string; port: number }> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return { host: '127.0.0.1', port };
}

async function listens(place: Place): Promise<boolean> {
  if ('path' in place) return existsSync(place.path);
  const probe = connect(place);
  return once(probe, 'connect').then(
    () => (probe.destroy(), true),
    () => false,
  );
}
