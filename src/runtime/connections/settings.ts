import * as z from 'zod';
import { keyword } from '../files/settings-file';
import { providerSettings } from './providers';

export const ACCESS_LEVELS = ['none', 'read', 'write'] as const;
export type Access = (typeof ACCESS_LEVELS)[number];

const MIB = 1024 * 1024;
const limit = (fallback: number, most: number, meaning: string) => z.int().min(1).max(most).default(fallback).describe(meaning);

const limitsSchema = z.strictObject({
  defaultRows: limit(100, 100_000, 'Rows returned when a call gives no max_rows.'),
  maxRows: limit(10_000, 100_000, 'The most that a call may ask for.'),
  maxBytes: limit(MIB, 16 * MIB, 'The size of one result.'),
  maxCellChars: limit(2000, MIB, 'Characters of one cell in a text answer.'),
  defaultTimeoutMs: limit(30_000, 300_000, 'The time limit when a call gives no timeout_ms.'),
  maxTimeoutMs: limit(300_000, 300_000, 'The longest time that a call may ask for.'),
  poolSize: limit(10, 100, 'Open connections to the server.'),
});

const patterns = (meaning: string) => z.array(z.string().trim().min(1)).default([]).describe(meaning);

const maskSchema = z.strictObject({
  columns: patterns('More to mask: column, table.column or schema.table.column, with * and ?. A bare name covers JSON keys too.'),
  exemptColumns: patterns('Never masked, in the same forms. name() trusts what a function reads.'),
  keys: patterns('Redis keys whose values are masked, such as session:*.'),
  exemptKeys: patterns('Redis keys whose values are never masked.'),
});

const command = z.union([z.string().min(1), z.array(z.string()).min(1)]);
const sshHost = z
  .string()
  .trim()
  .regex(/^[^-\s]\S*$/, 'must be one host, such as bastion or me@bastion.example.com:2222');

const sshSchema = z.strictObject({
  host: sshHost.describe('An alias from your ssh configuration, or [user@]host[:port].'),
  jump: sshHost.optional().describe("Jump hosts, as for ssh's -J."),
  identityFile: z.string().optional(),
  configFile: z.string().optional().describe('In place of ~/.ssh/config.'),
});

export const connectionSchema = z.strictObject({
  url: z.string().trim().min(1).describe('Such as postgres://reader@db.example.com/shop. Any part may be ${env:NAME}.'),
  access: keyword(ACCESS_LEVELS).default('none').describe('What agents may do.'),
  ssh: z
    .union([sshHost.transform((host): SshSettings => ({ host })), sshSchema])
    .optional()
    .describe("Reaches the server through the system's ssh. The URL's host is then as the SSH host sees it."),
  tunnelCommand: command
    .optional()
    .describe('Forwards {localPort} to {host} and {port}, and keeps running. A string runs in the shell; an array does not.'),
  passwordCommand: command
    .optional()
    .describe('Prints the password. A string runs in the shell; an array is a program and its arguments.'),
  allowFunctions: z
    .array(z.string().trim())
    .default([])
    .describe('Functions that may run although Sluice cannot vouch for them.'),
  mask: z
    .preprocess((value) => (value === true ? {} : value), z.union([z.literal(false), maskSchema]))
    .prefault({})
    .describe(
      'What agents see as [masked], beside credentials, card and identity numbers, email and phone. false turns masking off.',
    ),
  maxScanRows: limit(
    100_000_000,
    Number.MAX_SAFE_INTEGER,
    "An agent's statement that is estimated to read more rows does not run unasked.",
  ),
  databases: z
    .array(z.string().trim().min(1))
    .optional()
    .describe('The only databases that agents may use. On Doris, also catalog.database.'),
  aiFunctions: z
    .preprocess(
      (value) => (value === true ? {} : value === false ? undefined : value),
      z.strictObject({ maxCalls: limit(1000, 1e9, "The most model calls that one statement's plan may estimate.") }).optional(),
    )
    .optional()
    .describe("Lets Doris's AI_* and EMBED functions send rows to a paid outside model."),
  ...providerSettings,
  lineageStore: z.string().trim().min(1).optional().describe("The table that Doris's lineage plugin fills, as database.table."),
  limits: limitsSchema.prefault({}),
});

export const FILE_VERSION = 1;

export const connectionsFileSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(FILE_VERSION).optional(),
  connections: z
    .record(
      z.string().min(1),
      connectionSchema.refine(({ ssh, tunnelCommand }) => !(ssh && tunnelCommand), 'takes ssh or tunnelCommand, not both'),
    )
    .default({}),
});

export type ConnectionSettings = z.output<typeof connectionSchema>;
export type ConnectionEntry = z.input<typeof connectionSchema>;
export type SshSettings = z.output<typeof sshSchema>;
export type MaskSettings = z.output<typeof maskSchema>;
export type Limits = ConnectionSettings['limits'];

/** Where a runtime's connections come from. It is asked on every call. */
export interface ConnectionSource {
  current(): ReadonlyMap<string, ConnectionSettings>;
}

export function fixedConnections(entries: Record<string, ConnectionEntry>): ConnectionSource {
  const connections = new Map(Object.entries(entries).map(([name, entry]) => [name, connectionSchema.parse(entry)]));
  return { current: () => connections };
}
