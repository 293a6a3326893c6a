import * as vscode from 'vscode';
import { addressOf, type Endpoint } from '../../engines/endpoint';
import { adviceOf, SluiceError } from '../../errors/sluice-error';
import { passwordKey } from '../../runtime/connections/password';
import { connectionSchema, type SshSettings } from '../../runtime/connections/settings';
import { parseUrl } from '../../runtime/connections/url';
import { withoutPassword, withParameter } from '../../runtime/connections/url-parts';
import { withoutSecrets } from '../../sql/secrets';
import type { ServerFacts } from '../backend/connections';
import { plainText } from '../plain-text';
import { wasCancelled, withCancel } from '../progress';
import type { Sluice } from '../sluice';

const STEP = { title: 'Add Connection', ignoreFocusOut: true };

const TEMPLATES = [
  { label: 'PostgreSQL', description: 'also Cloudberry and Greenplum', url: 'postgres://postgres@localhost:5432/postgres' },
  { label: 'MySQL', url: 'mysql://root@localhost:3306/' },
  { label: 'MariaDB', url: 'mariadb://root@localhost:3306/' },
  { label: 'Apache Doris', url: 'doris://root@localhost:9030/' },
  { label: 'Redis', url: 'redis://localhost:6379/0' },
];

/** A URL with no password in it, and the password to keep beside it. */
interface Draft {
  url: string;
  password?: string;
  ssh?: SshSettings;
}

/** Nothing is saved until the server has answered. Gives the new connection's name. */
export async function addConnection(sluice: Sluice): Promise<string | undefined> {
  const template = await vscode.window.showQuickPick(startingPoints(), {
    ...STEP,
    placeHolder: 'The kind of server',
    matchOnDetail: true,
  });
  let draft = template && (await askUrl(template));
  while (draft) {
    const server = await tryConnecting(sluice, draft).catch((error: unknown) => ({ error }));
    if (!('error' in server)) return save(sluice, draft, server);
    draft = wasCancelled(server.error) ? undefined : await mend(draft, server.error);
  }
  return undefined;
}

async function startingPoints(): Promise<(vscode.QuickPickItem & Draft)[]> {
  const { found, unread } = await (await import('./workspace-connections')).workspaceConnections();
  if (unread.length > 0) void vscode.window.showWarningMessage(plainText(`Not searched for databases. ${unread.join(' ')}`));
  if (found.length === 0) return TEMPLATES;
  const heading = (label: string) => ({ label, kind: vscode.QuickPickItemKind.Separator, url: '' });
  const offers = found.map(({ name, file, ...draft }) => ({
    ...draft,
    label: plainText(name),
    description: plainText(file),
    detail: plainText(draft.url),
  }));
  return [heading('In this workspace'), ...offers, heading('New'), ...TEMPLATES];
}

export async function askPassword(endpoint: Endpoint, note: string): Promise<string | undefined> {
  const prompt = plainText(`The password of ${endpoint.user} at ${addressOf(endpoint)}. ${note}`);
  return vscode.window.showInputBox({ ignoreFocusOut: true, password: true, prompt });
}

async function askUrl(earlier: Draft): Promise<Draft | undefined> {
  const typed = await vscode.window.showInputBox({
    ...STEP,
    value: earlier.url,
    prompt: 'The URL, or a JDBC URL. A password in it goes to secret storage, never to a file.',
    validateInput(text) {
      try {
        return void parseUrl(text);
      } catch (error) {
        return plainText(adviceOf(error));
      }
    },
  });
  if (typed === undefined) return undefined;
  const { url, password } = withoutPassword(typed);
  const sameAccount = earlier.password !== undefined && passwordKey(parseUrl(url)) === passwordKey(parseUrl(earlier.url));
  return { url, ssh: earlier.ssh, password: password ?? (sameAccount ? earlier.password : undefined) };
}

async function askSshHost(draft: Draft): Promise<Draft | undefined> {
  const host = await vscode.window.showInputBox({
    ...STEP,
    value: draft.ssh?.host,
    prompt: 'The SSH host: an alias from your ssh configuration, or user@host:port. Leave it empty for none.',
    validateInput: (ssh) =>
      !ssh.trim() || connectionSchema.safeParse({ url: draft.url, ssh }).success ? undefined : 'Give one host.',
  });
  return host === undefined ? undefined : { ...draft, ssh: host.trim() ? { host: host.trim() } : undefined };
}

function tryConnecting(sluice: Sluice, { url, ssh, password }: Draft): Promise<ServerFacts> {
  const trial = { settings: connectionSchema.parse({ url, ssh }), password };
  return withCancel(`Connecting to ${addressOf(parseUrl(url))}`, (signal) => sluice.backend.ask('tryConnecting', trial, signal));
}

/** Offers the way out that fits the cause. */
async function mend(draft: Draft, error: unknown): Promise<Draft | undefined> {
  const { cause, url_parameter } = error instanceof SluiceError ? error.details : { cause: undefined, url_parameter: undefined };
  const withPassword = async () => {
    const password = await askPassword(parseUrl(draft.url), "It is kept in the editor's secret storage.");
    return password === undefined ? undefined : { ...draft, password };
  };
  if (cause === 'password' && draft.password === undefined) return withPassword();

  const fixes = new Map<string, () => Promise<Draft | undefined>>([['Edit URL', () => askUrl(draft)]]);
  if (cause === 'password') fixes.set('Enter Password', withPassword);
  if (cause === 'name' || cause === 'port' || cause === 'tunnel') fixes.set('Through SSH', () => askSshHost(draft));
  if (typeof url_parameter === 'string')
    fixes.set(`Use ${url_parameter}`, async () => ({ ...draft, url: withParameter(draft.url, url_parameter) }));
  const detail = withoutSecrets(adviceOf(error));
  const choice = await vscode.window.showErrorMessage('The connection failed.', { modal: true, detail }, ...fixes.keys());
  return choice === undefined ? undefined : fixes.get(choice)!();
}

async function save(sluice: Sluice, { url, ssh, password }: Draft, server: ServerFacts): Promise<string | undefined> {
  const endpoint = parseUrl(url);
  const taken = new Set([...sluice.store.current().keys(), ...sluice.store.loosenings().map(({ name }) => name)]);
  const typed = await vscode.window.showInputBox({
    ...STEP,
    value: /\D/.test(endpoint.database ?? '') ? endpoint.database : endpoint.host,
    prompt: plainText(`Connected to ${server.product} ${server.version ?? ''}. A name for this connection.`),
    validateInput: (text) => (!text.trim() ? 'Give it a name.' : taken.has(text.trim()) ? 'That name is taken.' : undefined),
  });
  if (typed === undefined) return undefined;
  const choices = [
    {
      label: 'No agent access',
      detail: 'Only you can browse and query it. You can grant access later.',
      access: 'none' as const,
    },
    { label: 'Agents can read', detail: 'Read-only, bounded and audited.', access: 'read' as const },
  ];
  const choice = await vscode.window.showQuickPick(choices, { ...STEP, placeHolder: 'What may Copilot and other agents do?' });
  if (!choice) return undefined;

  const name = typed.trim();
  if (password) await sluice.context.secrets.store(passwordKey(endpoint, { ssh }), password);
  await sluice.store.add(name, { url, ssh: ssh?.host, access: choice.access });
  await sluice.activate(name);
  await vscode.commands.executeCommand('sluice.revealConnection', name);
  return name;
}
