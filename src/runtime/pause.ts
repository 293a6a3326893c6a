import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ACCESS_PAUSED } from '../errors/reasons/other-agents';
import { SluiceError } from '../errors/sluice-error';

/** The switch that stops all agents. It is a file, so that it reaches every process that shares the home folder. */
export class Pause {
  private readonly path: string;

  constructor(home: string) {
    this.path = join(home, 'paused');
  }

  get on(): boolean {
    return existsSync(this.path);
  }

  set(on: boolean): void {
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    if (on) writeFileSync(this.path, 'While this file exists, Sluice refuses every call from an agent.\n');
    else rmSync(this.path, { force: true });
  }
}

export function paused(): SluiceError {
  return new SluiceError(ACCESS_PAUSED, 'The person has paused all agent access.', { hint: 'Stop, and ask them.' });
}
