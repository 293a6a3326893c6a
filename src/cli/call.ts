import type { Command } from 'commander';
import { messageOf } from '../errors/sluice-error';
import { withoutSecrets } from '../sql/secrets';
import { commandCaller, withRuntime, withRuntimeOptions, type RuntimeOptions } from './runtime-options';

const INTERRUPTED = 130;

export function addCallCommand(program: Command): void {
  withRuntimeOptions(program.command('call').description("call a child, or print a domain's manifest"))
    .argument('<domain[.child]>', 'such as db_query.execute_query')
    .argument('[arguments]', "the child's arguments as JSON")
    .option('--connection <name>', 'needed when several are granted')
    .action(call);
}

async function call(target: string, json: string | undefined, options: RuntimeOptions & { connection?: string }): Promise<void> {
  const [{ callTool }, { DOMAINS, findDomain }] = await Promise.all([import('../tools/dispatch'), import('../tools/domains')]);
  const [, name = '', child_tool] = /^([^.]*)(?:\.(.*))?$/s.exec(withoutSecrets(target))!;
  const domain = findDomain(name);
  if (!domain) throw new Error(`There is no domain ${name}. The domains are ${DOMAINS.map((known) => known.name).join(', ')}.`);
  const input = { connection: options.connection, child_tool, arguments: json === undefined ? undefined : parseArguments(json) };
  await withRuntime(options, async (runtime, signal) => {
    const { envelope, text } = await callTool(runtime, { ...commandCaller('cli', options), signal }, domain, input);
    process.stdout.write(`${text}\n`);
    if (envelope.mode === 'error') process.exitCode = signal.aborted ? INTERRUPTED : 1;
  });
}

function parseArguments(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    throw new Error(`The arguments are not JSON: ${messageOf(error)}`, { cause: error });
  }
}
