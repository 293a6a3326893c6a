import { existsSync } from 'node:fs';
import { readVariables } from '../../runtime/files/dotenv';
import { readText } from '../../runtime/files/settings-file';

const FILES = ['.env', '.env.local', '.env.production', '.env.development'];

/** The variables of Doris MCP Server: the process's own, over those in the first `.env` file of the working folder. */
export class Environment {
  private constructor(private readonly values: Record<string, string | undefined>) {}

  static async read(flags: Record<string, string | undefined>): Promise<Environment> {
    const file = FILES.find((name) => existsSync(name));
    const fromFile = file ? await readVariables(readText(file), process.env) : {};
    const given = Object.entries(flags).filter(([, value]) => value !== undefined);
    return new Environment({ ...fromFile, ...process.env, ...Object.fromEntries(given) });
  }

  names(): string[] {
    return Object.keys(this.values);
  }

  /** As written, for a password. */
  raw(name: string): string | undefined {
    return this.values[name];
  }

  text(name: string): string | undefined {
    return this.values[name]?.trim() || undefined;
  }

  required(name: string, because: string): string {
    return this.text(name) ?? this.fail(name, `must be set for ${because}`);
  }

  list(name: string): string[] {
    return (
      this.text(name)
        ?.split(/[\s,]+/)
        .filter(Boolean) ?? []
    );
  }

  number(name: string, most = Number.MAX_SAFE_INTEGER, least = 1): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    const fits = /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most;
    return fits ? Number(text) : this.fail(name, `must be a whole number from ${least} to ${most}`);
  }

  /** A misspelt switch stops the start, since it may be the one that turns authentication on. */
  on(name: string, fallback = false): boolean {
    return /^(true|1|yes|on)$/.test(this.choice(name, ['true', 'false', '1', '0', 'yes', 'no', 'on', 'off']) ?? String(fallback));
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined {
    const text = this.text(name)?.toLowerCase();
    if (text === undefined) return undefined;
    return choices.find((choice) => choice === text) ?? this.fail(name, `must be ${choices[0]} or ${choices[1]}`);
  }

  private fail(name: string, why: string): never {
    throw new Error(`${name} ${why}.`);
  }
}
