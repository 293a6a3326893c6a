import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { SHARE_ENV, Worker, type Transferable } from 'node:worker_threads';
import type * as vscode from 'vscode';
import type { Caller } from '../runtime/caller';
import type { WriteQuestion } from '../runtime/questions';
import { approveCost, approveWrite } from './agent/approval';
import type { BackendMethods } from './backend/backend.worker';
import { Link } from './backend/link';
import type { Standing } from './backend/state';

/** What the backend can ask of the editor. */
const editorMethods = (secrets: vscode.SecretStorage) => ({
  storedPassword: async (key: string) => secrets.get(key),
  approveCost,
  approveWrite: ({ actor, question }: { actor: Caller['actor']; question: WriteQuestion }) =>
    approveWrite(actor === 'person' ? 'Run this write?' : 'An agent asks to write to a database.', question),
  async fetch({ url, request }: { url: string; request: RequestInit }, signal: AbortSignal) {
    const { status, body } = await fetch(url, { ...request, signal });
    return { status, moved: body };
  },
});

export type EditorMethods = ReturnType<typeof editorMethods>;
export type Answered<Name extends keyof BackendMethods> = Awaited<ReturnType<BackendMethods[Name]>>;

/** As a main thread has, so that deeply nested input gets the answer here that it gets from the command. */
const STACK_MB = 1.2;

/** The thread that runs the runtime and the tools, so that no input holds the extension host's. It starts at its first use. */
export class BackendThread {
  private running: { link: Link<BackendMethods>; inform(): void } | undefined;
  /** When it last stopped. No call of this process from before then is still running. */
  stoppedAt = 0;

  constructor(
    private readonly home: string,
    private readonly secrets: vscode.SecretStorage,
    private readonly standing: () => Standing,
  ) {}

  readonly ask: Link<BackendMethods>['ask'] = (...request) => (this.running ??= this.start()).link.ask(...request);

  /** Passes a change on at once, for the calls that are under way. */
  inform(): void {
    this.running?.inform();
  }

  /** Ends every session, and with it every statement that still runs. */
  async close(): Promise<void> {
    // The thread ends without answering.
    await this.running?.link.ask('close', undefined).catch(() => {});
  }

  private start() {
    const worker = new Worker(join(__dirname, 'backend.worker.js'), {
      workerData: this.home,
      env: SHARE_ENV,
      resourceLimits: { stackSizeMb: STACK_MB },
    });
    let told: Standing | undefined;
    const inform = () => {
      const standing = this.standing();
      if (!isDeepStrictEqual(standing, told)) void link.ask('inform', (told = standing)).catch(() => {});
    };
    // Neither a call nor an approval may overtake a tightening.
    const postMessage = (message: unknown, moved: Transferable[]) => (inform(), worker.postMessage(message, moved));
    const link = new Link<BackendMethods>({ postMessage }, editorMethods(this.secrets));
    let cause = '';
    worker.on('message', (message) => link.receive(message));
    worker.on('error', (error) => (cause = ` (${error.message})`));
    worker.on('exit', () => {
      this.running = undefined;
      this.stoppedAt = Date.now();
      link.fail(new Error(`Sluice's backend stopped${cause}. The next call starts it again.`));
    });
    return { link, inform };
  }
}
