import { unwatchFile, watchFile } from 'node:fs';
import * as vscode from 'vscode';
import { adviceOf } from '../errors/sluice-error';
import type { ConnectionSettings } from '../runtime/connections/settings';
import { ConnectionStore } from '../runtime/connections/store';
import { fileStamp } from '../runtime/files/shared-file';
import { connectionsPath, sluiceHome } from '../runtime/home';
import { Pause } from '../runtime/pause';
import { BackendThread } from './backend-thread';
import { toThrown } from './backend/link';
import type { Standing } from './backend/state';
import { plainText } from './plain-text';
import { wasCancelled } from './progress';

export interface NamedConnection {
  readonly name: string;
  readonly settings: ConnectionSettings;
}

const ACTIVE_KEY = 'activeConnection';
const PAUSED_KEY = 'agentsPaused';
const FILE_POLL_MS = 500;

/** What every feature of the extension is given: the connections, the active one, and the backend. */
export class Sluice {
  readonly home = sluiceHome();
  readonly pause = new Pause(this.home);
  readonly store: ConnectionStore;
  readonly backend: BackendThread;
  private announcedStamp: string | undefined;
  private readonly changes = new vscode.EventEmitter<void>();
  /** The connections, or the choice of the active one, have changed. */
  readonly onDidChange = this.changes.event;

  constructor(readonly context: vscode.ExtensionContext) {
    const { globalState, secrets } = context;
    this.store = new ConnectionStore(connectionsPath(this.home), {
      get: (name) => globalState.get(`confirmed:${name}`),
      set: (name, digest) => void globalState.update(`confirmed:${name}`, digest),
    });
    this.backend = new BackendThread(this.home, secrets, () => this.standing());
    // This first reading is what later loosenings are measured against.
    this.connections();
    // Our own saves are announced already.
    const changed = () => fileStamp(this.store.path) !== this.announcedStamp && this.changed();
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
        if (!wasCancelled(error)) void vscode.window.showErrorMessage(plainText(adviceOf(error)));
      }
    };
    this.own(vscode.commands.registerCommand(id, guarded));
  }

  /** Call it once for a change: the editor puts off a second redraw, which then takes a row from under the person's next click. */
  changed(): void {
    this.announcedStamp = fileStamp(this.store.path);
    this.backend.inform();
    this.changes.fire();
  }

  /** Empty while the file cannot be read. The Databases view says why. */
  connections(): NamedConnection[] {
    return listed(this.inForce());
  }

  get active(): NamedConnection | undefined {
    return this.activeAmong(this.connections());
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
    this.pause.set(on);
  }

  private activeAmong(all: NamedConnection[]): NamedConnection | undefined {
    const chosen = this.context.workspaceState.get(ACTIVE_KEY);
    return all.length === 1 ? all[0] : all.find(({ name }) => name === chosen);
  }

  private inForce(): Standing['connections'] {
    try {
      return this.store.current();
    } catch (error) {
      return toThrown(error);
    }
  }

  private standing(): Standing {
    const connections = this.inForce();
    const active = this.activeAmong(listed(connections))?.name;
    return { connections, active, paused: this.pausedByPerson, trusted: vscode.workspace.isTrusted };
  }
}

function listed(connections: Standing['connections']): NamedConnection[] {
  return 'message' in connections ? [] : [...connections].map(([name, settings]) => ({ name, settings }));
}
