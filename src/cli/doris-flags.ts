import { Option, type Command } from 'commander';

const FIELDS = ['Host', 'Port', 'User', 'Password', 'Database'];
const PREFIXES = ['doris', 'db'];
const IGNORED = ['workers', 'logLevel'];

const flagOf = (option: string) => `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
const DORIS_OPTIONS = [...PREFIXES.flatMap((prefix) => FIELDS.map((field) => prefix + field)), ...IGNORED];

/** The flags of Doris MCP Server, which `--compat doris` takes too. */
export function addDorisFlags(command: Command): void {
  for (const option of DORIS_OPTIONS) command.addOption(new Option(`${flagOf(option)} <value>`).hideHelp());
}

export function refuseFlags(options: object, names: readonly string[], needed: string): void {
  const given = Object.keys(options).find((option) => names.includes(option));
  if (given) throw new Error(`${flagOf(given)} needs ${needed}.`);
}

export const refuseDorisFlags = (options: object) => refuseFlags(options, DORIS_OPTIONS, '--compat doris');

/** The flags under the names of the variables that they override. */
export function dorisVariables(options: object): Record<string, string | undefined> {
  const given = options as Record<string, string | undefined>;
  return Object.fromEntries(
    FIELDS.map((field) => [`DORIS_${field.toUpperCase()}`, given[`doris${field}`] ?? given[`db${field}`]]),
  );
}
