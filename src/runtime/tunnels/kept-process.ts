import { spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';

export interface KeptCommand {
  /** A string runs in the shell; an array is a program and its arguments. */
  readonly command: string | readonly string[];
  /** A folder to remove when the command ends. */
  readonly scratch?: string;
}

const KEPT_CHARACTERS = 64 * 1024;

/** A person's own command, under a keeper that sees to it that neither it nor its children outlive Sluice. */
export class KeptProcess {
  /** The last of each stream. */
  readonly output = { stdout: '', stderr: '' };
  status: number | undefined;
  readonly ended: Promise<number>;
  private readonly keeper;

  constructor(command: KeptCommand) {
    const orders = JSON.stringify({ ...command, asNode: process.env.ELECTRON_RUN_AS_NODE });
    this.keeper = spawn(process.execPath, [join(__dirname, 'keeper.worker.js'), orders], {
      // The workspace is no place to run from: an agent can put programs there.
      cwd: homedir(),
      // Ctrl-C must leave a tunnel open until the statement behind it has been cancelled.
      detached: true,
      // In the editor, the executable is Electron.
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
      windowsHide: true,
    });
    for (const name of ['stdout', 'stderr'] as const) {
      this.keeper[name]
        .setEncoding('utf8')
        .on('data', (text: string) => (this.output[name] = (this.output[name] + text).slice(-KEPT_CHARACTERS)));
    }
    this.ended = new Promise<number>((resolve) => {
      this.keeper.on('error', () => resolve(127)).on('close', (status) => resolve(status ?? 1));
      // A process that left the group, such as a browser for signing in, can hold the streams open.
      this.keeper.on('exit', (status) => setTimeout(resolve, 200, status ?? 1).unref());
    }).then((status) => (this.status = status));
  }

  async stop(): Promise<void> {
    this.keeper.stdin?.destroy();
    await this.ended;
  }
}
