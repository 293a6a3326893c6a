import { readFile } from 'node:fs/promises';
import { CONNECTION_UNREACHABLE } from '../errors/reasons/connections';
import { hasReason, messageOf } from '../errors/sluice-error';
import type { Endpoint } from './endpoint';
import { unreachable } from './unreachable';

export interface TlsOptions {
  ca?: Buffer;
  cert?: Buffer;
  key?: Buffer;
  passphrase?: string;
  rejectUnauthorized: boolean;
  verifyIdentity: boolean;
}

/** Connects with TLS, without it, or one after the other, as the endpoint's mode says. */
export async function underTlsMode<T>(endpoint: Endpoint, connect: (tls: TlsOptions | undefined) => Promise<T>): Promise<T> {
  const { mode } = endpoint.tls;
  const plain = () => connect(undefined);
  const secure = async () => connect(await tlsOptions(endpoint));
  if (mode === 'disable' || endpoint.socket) return plain();
  if (mode !== 'allow' && mode !== 'prefer') return secure();

  const [first, second] = mode === 'allow' ? [plain, secure] : [secure, plain];
  try {
    return await first();
  } catch (error) {
    // MySQL answers an account's REQUIRE SSL as it does a wrong password.
    const causes = mode === 'allow' && endpoint.scheme !== 'postgres' ? ['tls', 'password'] : ['tls'];
    if (!hasReason(error, CONNECTION_UNREACHABLE) || !causes.includes(String(error.details.cause))) throw error;
    return second().catch((other) => {
      throw hasReason(other, CONNECTION_UNREACHABLE) && other.details.cause === 'tls' ? error : other;
    });
  }
}

export async function tlsOptions(endpoint: Endpoint): Promise<TlsOptions> {
  const { mode, caFile, certFile, keyFile, keyPassword } = endpoint.tls;
  const read = (file?: string) => (file === undefined ? undefined : readFile(file));
  const [ca, cert, key] = await Promise.all([caFile, certFile, keyFile].map(read)).catch((error) => {
    throw unreachable(endpoint, 'tls', `a TLS file cannot be read (${messageOf(error)})`);
  });
  // As in libpq, naming a CA makes `require` check the certificate.
  const rejectUnauthorized = mode.startsWith('verify') || (mode === 'require' && ca !== undefined);
  return { ca, cert, key, passphrase: keyPassword, rejectUnauthorized, verifyIdentity: mode === 'verify-full' };
}
