import { unwatchFile, watchFile } from 'node:fs';
import * as vscode from 'vscode';
import { WORKSPACE_UNTRUSTED } from '../errors/reasons/connections';
import { adviceOf, SluiceError } from '../errors/sluice-error';
import type { Caller } from '../runtime/caller';
import type { Connection } from '../runtime/connection';
import { ConnectionStore } from '../runtime/connections/store';
import { Database } from '../runtime/database';
import { connectionsPath, sluiceHome } from '../runtime/home';
import { localIdentity } from '../runtime/local-identity';
import { paused } from '../runtime/pause';
import { Runtime } from '../runtime/runtime';
import type { Answer, Result } from '../tools/answer';
import { approveCost, approveWrite } from './agent/approval';
import { plainText } from './plain-text';

/** Copilot writes a longer answer to a file, and gives the model only its path. */
const PAGE_CHARS = 8000;
const ACTIVE_KEY = 'activeConnection';
const PAUSED_KEY = 'agentsPaused';
const FILE_POLL_MS = 500;

/** What every feature of the extension is given: the runtime, the active connection, and the ways to make a call. */
export class Sluice {
  readonly store: ConnectionStore;
  readonly runtime: Runtime;
  private readonly changes = new vscode.EventEmitter<void>();
  /** The connections, or the choice of the active one, have changed. */
  readonly onDidChange = this.changes.event;

  constructor(readonly context: vscode.ExtensionContext) {
    const home = sluiceHome();
    const { globalState, secrets } = context;
    this.store = new ConnectionStore(connectionsPath(home), {
      get: (name) => globalState.get(`confirmed:${name}`),
      set: (name, digest) => void globalState.update(`confirmed:${name}`, digest),
    });
    this.runtime = new Runtime(this.store, { home, storedPasswords: (key) => secrets.get(key) });
    // This first reading is what later loosenings are measured against.
    this.connections();
    const changed = () => this.changed();
    watchFile(this.store.path, { interval: FILE_POLL_MS, persistent: false }, changed);
    this.own(this.changes, { dispose: () => unwatchFile(this.store.path, changed) });
  }

  own(...disposables: vscode.Disposable[]): void {
    this.context.subscriptions.push(...disposables);
  }

  /** Registers a command whose failure is shown to the person. */
  command<Arguments extends unknown[]>(id: string, run: (...args: Arguments) => unknown): void {
    const guarded = async (...args: Arguments) => {
      try {
        return await run(...args);
      } catch (error) {
        const cancelled = error instanceof SluiceError && error.reason.name === 'QUERY_CANCELLED';
        if (!cancelled) void vscode.window.showErrorMessage(plainText(adviceOf(error)));
      }
    };
    this.own(vscode.commands.registerCommand(id, guarded));
  }

  changed(): void {
    this.changes.fire();
  }

  /** Empty while the file cannot be read. The Databases view says why. */
  connections(): Connection[] {
    try {
      return this.runtime.connections({ actor: 'person' });
    } catch {
      return [];
    }
  }

  get active(): Connection | undefined {
    const all = this.connections();
    const chosen = this.context.workspaceState.get(ACTIVE_KEY);
    return all.length === 1 ? all[0] : all.find(({ name }) => name === chosen);
  }

  async activate(name: string): Promise<void> {
    await this.context.workspaceState.update(ACTIVE_KEY, name);
    this.changed();
  }

  /** Kept apart from the pause's file, which an agent could delete. */
  get pausedByPerson(): boolean {
    return this.context.globalState.get(PAUSED_KEY, false);
  }

  async pauseAgents(on: boolean): Promise<void> {
    await this.context.globalState.update(PAUSED_KEY, on);
    this.runtime.pause.set(on);
  }

  person(signal?: AbortSignal): Caller {
    return {
      surface: 'editor',
      identity: localIdentity(),
      actor: 'person',
      output: 'json',
      signal,
      defaultConnection: this.active?.name,
      approveWrite: (question) => approveWrite('Run this write?', question),
    };
  }

  agent(surface: string, signal?: AbortSignal): Caller {
    return {
      ...this.person(signal),
      surface,
      actor: 'agent',
      output: 'text',
      pageChars: PAGE_CHARS,
      admit: () => this.admitAgent(),
      approveCost,
      approveWrite: (question) => approveWrite('An agent asks to write to a database.', question),
    };
  }

  /** Calls a tool by name. The catalog of tools is loaded at the first call. */
  async call(caller: Caller, tool: string, input: unknown): Promise<Answer> {
    const [{ callTool }, { findDomain }] = await Promise.all([import('../tools/dispatch'), import('../tools/domains')]);
    return callTool(this.runtime, caller, findDomain(tool)!, input);
  }

  /** Calls a child, written `db_query.execute_query`, as the person. A failure is thrown. */
  async ask<Data>(connection: string | undefined, target: string, args: object, signal?: AbortSignal): Promise<Result<Data>> {
    const [tool, child_tool] = target.split('.');
    const { envelope } = await this.call(this.person(signal), tool!, { connection, child_tool, arguments: args });
    if (envelope.mode !== 'error') return envelope as Result<Data>;
    const { code, message, details } = envelope.error;
    // The message already ends with the hint.
    throw new SluiceError({ name: details.reason_code, code, status: details.status_code, meaning: '' }, message, {
      ...details,
      hint: undefined,
    });
  }

  /** For the person's views of the catalog. */
  async database(name: string): Promise<Database> {
    const caller = this.person();
    const connection = this.runtime.connection(name, caller);
    return new Database(connection, await connection.server(), caller);
  }

  private admitAgent(): void {
    if (this.pausedByPerson) throw paused();
    if (vscode.workspace.isTrusted) return;
    const hint = 'Ask the person whether to trust this folder.';
    throw new SluiceError(WORKSPACE_UNTRUSTED, 'Database tools are off in an untrusted workspace.', { hint });
  }
}
