import { Option, type Command } from 'commander';
import { commandCaller, withRuntime, withRuntimeOptions, type RuntimeOptions } from './runtime-options';

export function addServeCommand(program: Command): void {
  withRuntimeOptions(program.command('serve').description('serve the tools to an MCP client'))
    .addOption(new Option('--transport <transport>', 'how the client connects').choices(['stdio']).default('stdio'))
    .addOption(new Option('--attach', "use the running editor's connections, passwords and prompts").conflicts(['url', 'config']))
    .action((options: RuntimeOptions) =>
      withRuntime(options, async (runtime, stop) => {
        const { serveOverStdio } = await import('../mcp/stdio');
        const call = options.attach ? (await import('./attach')).throughEditor(runtime.surroundings.home) : undefined;
        await serveOverStdio(runtime, commandCaller('stdio', options), stop, call);
      }),
    );
}
