import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { keyword, readSettingsFile } from '../../runtime/files/settings-file';
import { rewriteExclusively } from '../../runtime/files/shared-file';
import { digestOf, newToken } from './identity';

const time = z.iso.datetime({ offset: true });

const recordSchema = z.strictObject({
  name: z.string(),
  digest: z.string().regex(/^sha256:[0-9a-f]{64}$/),
  connections: z.union([keyword(['all']), z.array(z.string())]),
  scopes: z.array(z.string()),
  created_at: time,
  expires_at: time.optional(),
  revoked_at: time.optional(),
});
const fileSchema = z.strictObject({ version: z.literal(1), tokens: z.array(recordSchema) });

export type TokenRecord = z.output<typeof recordSchema>;
type Grant = Pick<TokenRecord, 'name' | 'connections' | 'scopes' | 'expires_at'>;

const FIRST_TOKEN: Grant = { name: 'local', connections: 'all', scopes: [] };
const FIRST_TOKEN_FILE = 'local.token';

export const tokensPath = (home: string) => join(home, 'tokens.json');

export function readTokens(home: string): TokenRecord[] {
  return existsSync(tokensPath(home)) ? readSettingsFile(tokensPath(home), fileSchema).tokens : [];
}

export function stateOf({ revoked_at, expires_at }: TokenRecord): 'active' | 'revoked' | 'expired' {
  return revoked_at ? 'revoked' : expires_at && Date.parse(expires_at) <= Date.now() ? 'expired' : 'active';
}

/** Gives the token itself, of which only the digest is kept. */
export function createToken(home: string, grant: Grant): Promise<string> {
  return edit(home, (tokens) => {
    if (tokens.some((token) => token.name === grant.name && stateOf(token) === 'active'))
      throw new Error(`There is already a token named ${grant.name}. Revoke it first, or choose another name.`);
    return add(tokens, grant);
  });
}

export function revokeToken(home: string, name: string): Promise<void> {
  return edit(home, (tokens) => {
    const named = tokens.filter((token) => token.name === name);
    if (named.length === 0) throw new Error(`There is no token named ${name} in ${tokensPath(home)}.`);
    for (const token of named) token.revoked_at ??= new Date().toISOString();
  });
}

/** For a service with no way to sign in. Revoked tokens stay on file, so revoking the last never makes a new one. */
export async function ensureFirstToken(home: string): Promise<void> {
  if (readTokens(home).length > 0) return;
  const { default: writeAtomically } = await import('write-file-atomic');
  await edit(home, (tokens) => {
    if (tokens.length === 0) writeAtomically.sync(join(home, FIRST_TOKEN_FILE), `${add(tokens, FIRST_TOKEN)}\n`, { mode: 0o600 });
  });
}

/** Where that token is, while it is in force. */
export function firstTokenPath(home: string): string | undefined {
  const [[first], path] = [readTokens(home), join(home, FIRST_TOKEN_FILE)];
  return first?.name === FIRST_TOKEN.name && stateOf(first) === 'active' && existsSync(path) ? path : undefined;
}

function add(tokens: TokenRecord[], grant: Grant): string {
  const token = newToken();
  tokens.push({ ...grant, digest: digestOf(token), created_at: new Date().toISOString() });
  return token;
}

async function edit<Result>(home: string, change: (tokens: TokenRecord[]) => Result): Promise<Result> {
  let result!: Result;
  await rewriteExclusively(tokensPath(home), () => {
    const tokens = readTokens(home);
    result = change(tokens);
    return `${JSON.stringify({ version: 1, tokens }, null, 2)}\n`;
  });
  return result;
}
