import * as vscode from 'vscode';
import { copy } from '../clipboard';
import type { Sluice } from '../sluice';
import { installLauncher, refreshLauncher, shellQuoted } from './launcher';

const SERVE = ['serve', '--attach'];
const PROVIDER_SETTING = 'sluice.mcpServer.enabled';

const AGENTS: readonly (vscode.QuickPickItem & { configure(command: string, args: string[]): string })[] = [
  {
    label: 'Claude Code',
    description: 'run it in a terminal',
    configure: (command, args) => `claude mcp add --scope user sluice -- ${[command, ...args].map(shellQuoted).join(' ')}`,
  },
  {
    label: 'Cursor',
    description: 'paste it into ~/.cursor/mcp.json',
    configure: (command, args) => JSON.stringify({ mcpServers: { sluice: { command, args } } }, null, 2),
  },
  {
    label: 'Codex',
    description: 'paste it into ~/.codex/config.toml',
    configure: (command, args) => `[mcp_servers.sluice]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n`,
  },
];

export function registerOtherAgents(sluice: Sluice): void {
  void refreshLauncher(sluice);
  sluice.command('sluice.connectAgent', async () => {
    const agent = await vscode.window.showQuickPick(AGENTS, { placeHolder: 'Copy the configuration for' });
    if (!agent) return;
    const [command, ...args] = await installLauncher(sluice);
    await copy(agent.configure(command!, [...args, ...SERVE]), 'the configuration');
    void vscode.window.showInformationMessage(`The configuration for ${agent.label} is on the clipboard: ${agent.description}.`);
  });

  if (!vscode.lm?.registerMcpServerDefinitionProvider) return;
  const changes = new vscode.EventEmitter<void>();
  const env = { ELECTRON_RUN_AS_NODE: '1', SLUICE_HOME: sluice.home };
  const server = new vscode.McpStdioServerDefinition(
    'Sluice',
    process.execPath,
    [sluice.context.asAbsolutePath('dist/cli.js'), ...SERVE],
    env,
  );
  sluice.own(
    changes,
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(PROVIDER_SETTING) && changes.fire()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => changes.fire()),
    vscode.lm.registerMcpServerDefinitionProvider('sluice.mcp', {
      onDidChangeMcpServerDefinitions: changes.event,
      provideMcpServerDefinitions: () =>
        vscode.workspace.isTrusted && vscode.workspace.getConfiguration().get(PROVIDER_SETTING) ? [server] : [],
    }),
  );
}
