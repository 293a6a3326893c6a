import * as vscode from 'vscode';
import { AuditTail, type EndLine, type StartLine } from '../../runtime/audit-tail';

export interface LoggedCall {
  readonly start: StartLine;
  end?: EndLine;
  /** Its process or thread ended before it did. */
  lost?: boolean;
}

export type Status = EndLine['outcome'] | 'running' | 'lost';

const MOST_CALLS = 500;
const POLL_MS = 400;

export const statusOf = ({ end, lost }: LoggedCall): Status => end?.outcome ?? (lost ? 'lost' : 'running');

/** Whether the call came from an agent that is not this editor's chat. */
export const isOutside = ({ start }: LoggedCall) => start.surface !== 'editor' && start.surface !== 'chat';

/** The latest calls from every surface and process, read from the audit log as it grows. */
export class CallLog implements vscode.Disposable {
  private readonly calls = new Map<string, LoggedCall>();
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  private readonly tail: AuditTail;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    path: string,
    private readonly backend: { readonly stoppedAt: number },
  ) {
    this.tail = new AuditTail(path);
    this.schedule();
  }

  newestFirst(): LoggedCall[] {
    return [...this.calls.values()].reverse();
  }

  dispose(): void {
    this.timer = void clearTimeout(this.timer);
    this.changes.dispose();
    void this.tail.close();
  }

  private schedule(): void {
    // A log that cannot be read now may be readable at the next turn, and calls report its failure themselves.
    const turn = () => this.poll().catch(() => {});
    this.timer = setTimeout(() => turn().then(() => this.timer && this.schedule()), POLL_MS);
  }

  private async poll(): Promise<void> {
    const lost = [...this.calls.values()].filter((call) => statusOf(call) === 'running' && this.isAbandoned(call.start));
    for (const call of lost) call.lost = true;
    const lines = await this.tail.read();
    for (const line of lines) {
      const call = this.calls.get(line.request_id);
      if (line.event === 'start') this.calls.set(line.request_id, { start: line });
      else if (call) call.end = line;
    }
    for (const id of [...this.calls.keys()].slice(0, -MOST_CALLS)) this.calls.delete(id);
    if (lines.length + lost.length > 0) this.changes.fire();
  }

  private isAbandoned({ pid, time }: StartLine): boolean {
    return pid === process.pid ? Date.parse(time) <= this.backend.stoppedAt : !isAlive(pid);
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
