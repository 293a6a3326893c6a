import { Option, type Command } from 'commander';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Caller } from '../runtime/caller';
import { fixedConnections, type ConnectionSource } from '../runtime/connections/settings';
import { ConnectionStore } from '../runtime/connections/store';
import { parseUrl } from '../runtime/connections/url';
import { connectionsPath, sluiceHome } from '../runtime/home';
import { localIdentity } from '../runtime/local-identity';
import { Runtime } from '../runtime/runtime';

export interface RuntimeOptions {
  url?: string;
  config?: string;
  attach?: boolean;
  output: Caller['output'];
}

const WAITS_FOR_EDITOR = 'This connection waits for the editor, which keeps its password. Open a trusted window with Sluice.';

export const outputOption = () =>
  new Option('--output <format>', 'the form of answers').choices(['text', 'json']).default('text');

export function withRuntimeOptions(command: Command): Command {
  return command
    .addOption(new Option('--url <url>', 'grant read access to this one connection').conflicts('config'))
    .option('--config <file>', 'a connections file in place of ~/.sluice/connections.json')
    .addOption(outputOption());
}

export function connectionSource({ url, config }: RuntimeOptions): ConnectionSource {
  if (url !== undefined) {
    parseUrl(url);
    return fixedConnections({ default: { url, access: 'read' } });
  }
  if (config !== undefined && !existsSync(config)) throw new Error(`${config} does not exist.`);
  const store = new ConnectionStore(config === undefined ? connectionsPath(sluiceHome()) : resolve(config));
  // What the file says at the start is what later loosenings are measured against.
  store.current();
  return store;
}

/** The command counts as an agent. */
export function commandCaller(surface: string, { output }: RuntimeOptions): Caller {
  return { surface, identity: localIdentity(), actor: 'agent', output };
}

/** Runs `work` and then ends every statement on the server. The signal fires on Ctrl-C and SIGTERM. */
export async function withRuntime(
  options: RuntimeOptions & { source?: ConnectionSource },
  work: (runtime: Runtime, stop: AbortSignal) => Promise<void>,
): Promise<void> {
  const runtime = new Runtime(options.source ?? connectionSource(options), {
    home: sluiceHome(),
    missingPasswordHint: options.attach ? WAITS_FOR_EDITOR : undefined,
  });
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => stop.abort());
  try {
    await work(runtime, stop.signal);
  } finally {
    await runtime.close();
  }
}
