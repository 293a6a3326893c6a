import * as z from 'zod';
import { isLoopback } from '../../engines/endpoint';
import type { ConnectionSource } from '../../runtime/connections/settings';
import { ENV_REFERENCE } from '../../runtime/connections/url-parts';
import type { Verifier } from '../auth/identity';
import type { Offer } from '../edition';

export function isSafeUrl(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url.hostname));
}

const text = z
  .string()
  .trim()
  .min(1)
  .transform((written, context) =>
    written.replace(ENV_REFERENCE, (_, name: string) => {
      if (!process.env[name]) context.addIssue(`needs the environment variable ${name}, which is not set`);
      return process.env[name] ?? '';
    }),
  );
const url = text.refine(isSafeUrl, 'must be an https URL, or http on loopback');
const names = z.array(text).min(1);
const count = (fallback: number) => z.int().min(1).default(fallback);

const jwtSchema = z.strictObject({
  issuer: text,
  audience: text,
  publicKey: text.optional(),
  jwksUrl: url.optional(),
  secret: text.optional(),
  algorithms: z.array(z.string().regex(/^([HRPE]S(256|384|512)|EdDSA|Ed25519)$/, 'is no signing algorithm')).optional(),
});

const oauthSchema = z.strictObject({
  issuer: url,
  audience: text.optional(),
  clientId: text.optional(),
  clientSecret: text.optional(),
  discoveryUrl: url.optional(),
  introspectionUrl: url.optional(),
  requiredScopes: z.array(text).default([]),
  cacheSeconds: z.int().min(0).max(300).default(10),
});

const loginSchema = z.strictObject({
  connections: names,
  scopes: names.optional(),
  redirectUris: names.optional(),
  accessTokenSeconds: count(900),
  refreshTokenSeconds: count(86_400),
});

const ruleSchema = z.strictObject({
  match: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
  connections: names,
  scopes: names.optional(),
});

/** The service file. Flags fill the same fields, and win. */
export const serviceSchema = z.strictObject({
  host: text.default('127.0.0.1'),
  port: z.int().min(0).max(65_535).default(3000),
  publicUrl: url
    .refine((text) => !URL.canParse(text) || new URL(text).pathname.match(/^\/(mcp\/?)?$/), 'must have no path')
    .optional(),
  allowedHosts: z.array(text).default([]),
  allowedOrigins: z.array(text).default([]),
  tlsCert: text.optional(),
  tlsKey: text.optional(),
  trustedProxies: z.array(text).default([]),
  limits: z
    .strictObject({
      bodyBytes: count(4 * 1024 * 1024),
      requestsPerMinute: count(600_000),
      concurrentCalls: count(128),
      drainSeconds: count(25),
    })
    .prefault({}),
  jwt: jwtSchema.optional(),
  oauth: oauthSchema.optional(),
  databaseLogin: loginSchema.optional(),
  identities: z.array(ruleSchema).default([]),
});

export type ServiceEntry = z.input<typeof serviceSchema>;
export type ServiceSettings = z.output<typeof serviceSchema> & { readonly noAuth: boolean };
export type JwtSettings = z.output<typeof jwtSchema>;
export type OAuthSettings = z.output<typeof oauthSchema>;
export type LoginSettings = z.output<typeof loginSchema>;

/** All that the HTTP service is started with. */
export interface Service extends Offer {
  readonly settings: ServiceSettings;
  readonly source: ConnectionSource;
  readonly home: string;
  readonly output: 'text' | 'json';
  /** Static tokens from elsewhere than `sluice token`. */
  readonly otherTokens?: Verifier;
}
