import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import * as z from 'zod';
import { readSettingsFile } from '../../runtime/files/settings-file';
import { digestOf, requireStrong, withConnections, type Verifier } from '../auth/identity';
import { impliedScopes } from '../auth/scopes';
import { staticTokens, type StaticToken } from '../auth/static-tokens';
import { inward } from './edition';
import type { Environment } from './environment';
import { connectionFor, routeSchema } from './route';

const HOUR_MS = 3_600_000;
/** Variables that start like a token's and are settings. */
const NOT_A_TOKEN = /^TOKEN_(FILE_PATH|HASH_ALGORITHM|EXPIRY|SECRET|MANAGEMENT_.*|.*_(EXPIRES_HOURS|DESCRIPTION|SECONDS))$/;

/** A time without a zone is UTC. */
const time = z
  .string()
  .transform((text) => Date.parse(/[T ][\d:.]+$/.test(text) ? `${text}Z` : text))
  .pipe(z.number('is not a date'))
  .nullish();

const entrySchema = z
  .object({
    token_id: z.string().min(1),
    token: z.string().trim().nullish(),
    token_digest: z
      .string()
      .toLowerCase()
      .regex(/^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/)
      .nullish(),
    is_active: z.boolean().default(true),
    created_at: time,
    expires_at: time,
    expires_hours: z.number().nullish(),
    permissions: z.array(z.string()).nullish(),
    database_config: routeSchema.refine((route) => route.host || route.hosts?.length, 'needs a host').nullish(),
  })
  .refine((entry) => entry.token || entry.token_digest, 'needs token or token_digest');

const fileSchema = z.preprocess(
  (content) => (Array.isArray(content) ? { tokens: content } : content),
  z.object({ tokens: z.array(entrySchema).default([]), revoked_tokens: z.unknown().optional() }),
);

/** The tokens of `TOKEN_<ID>` variables and of the token file, which is never written to. */
export function dorisTokens(env: Environment): Verifier {
  const path = resolve(env.text('TOKEN_FILE_PATH') ?? 'tokens.json');
  const started = Date.now();
  const expires = env.on('ENABLE_TOKEN_EXPIRY', true);
  const defaultHours = env.number('DEFAULT_TOKEN_EXPIRY_HOURS') ?? 720;
  const fromVariables = env
    .names()
    .filter((name) => name.startsWith('TOKEN_') && !NOT_A_TOKEN.test(name) && env.text(name))
    .map((name) => {
      requireStrong(env.text(name)!, name);
      const expires_hours = /^none$/i.test(env.text(`${name}_EXPIRES_HOURS`) ?? '') ? null : env.number(`${name}_EXPIRES_HOURS`);
      return entrySchema.parse({ token_id: name.slice('TOKEN_'.length).toLowerCase(), token: env.text(name), expires_hours });
    });

  function read(): StaticToken[] {
    const file = existsSync(path) ? readSettingsFile(path, fileSchema) : { tokens: [] };
    const revoked = JSON.stringify(file.revoked_tokens ?? []).toLowerCase();
    return [...fromVariables, ...file.tokens].map((entry) => {
      const {
        token_id,
        token,
        is_active,
        created_at,
        expires_at,
        expires_hours = defaultHours,
        permissions,
        database_config,
      } = entry;
      if (token && is_active) requireStrong(token, `The token ${token_id} in ${path}`);
      const digest = entry.token_digest ?? digestOf(token!);
      const own = database_config && connectionFor(database_config, env);
      const route = own ? { route: digestOf(own.url), connections: () => new Map([['default', own]]) } : withConnections('all');
      // null means never, and a field that is left out means the default.
      const end = expires_at === undefined ? (created_at ?? started) + (expires_hours ?? Infinity) * HOUR_MS : expires_at;
      const digests = token ? [digest, digestOf(token, 'sha512')] : [digest];
      const inForce = is_active && !digests.some((one) => revoked.includes(one.slice('sha256:'.length)));
      return {
        digest,
        identity: { name: `token:${token_id}`, ...route, scopes: impliedScopes((permissions ?? []).map(inward)) },
        validUntil: !inForce ? 0 : expires ? (end ?? Infinity) : Infinity,
      };
    });
  }
  if (read().length === 0)
    throw new Error(`ENABLE_TOKEN_AUTH is on, but there is no TOKEN_<ID> variable and no token in ${path}.`);
  return staticTokens(path, read);
}
