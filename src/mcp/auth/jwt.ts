import type { JWTVerifyGetKey, JWTVerifyOptions } from 'jose';
import { createPublicKey, type KeyObject } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { messageOf } from '../../errors/sluice-error';
import { invalidToken } from '../http/messages';
import type { JwtSettings, Service } from '../http/settings';
import { identityOf, type Claims } from './claims';
import type { Verifier } from './identity';

const CLOCK_TOLERANCE_SECONDS = 30;
/** These say that the keys could not be had, which is no verdict on the token. */
const KEY_FAILURES = ['ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID', 'ERR_JOSE_GENERIC'];

export async function jwtVerifier(jwt: JwtSettings, service: Service): Promise<Verifier> {
  const { createRemoteJWKSet, decodeJwt } = await import('jose');
  const key = jwt.secret ? Buffer.from(jwt.secret) : jwt.jwksUrl ? undefined : publicKeyOf(jwt);
  const keys = key ? () => key : createRemoteJWKSet(new URL(jwt.jwksUrl!));
  const { issuer, audience, algorithms } = jwt;
  return async (token) => {
    try {
      if (decodeJwt(token).iss !== issuer) return undefined;
    } catch {
      return undefined;
    }
    return identityOf('jwt', await verifiedClaims(token, keys, { issuer, audience, algorithms }), service);
  };
}

export async function verifiedClaims(token: string, keys: JWTVerifyGetKey, expected: JWTVerifyOptions): Promise<Claims> {
  const { jwtVerify, errors } = await import('jose');
  let keysFailed = false;
  const watched: JWTVerifyGetKey = async (...parts) => {
    try {
      return await keys(...parts);
    } catch (error) {
      keysFailed = !(error instanceof errors.JOSEError) || KEY_FAILURES.includes(error.code);
      throw error;
    }
  };
  try {
    const options = { ...expected, requiredClaims: ['exp'], clockTolerance: CLOCK_TOLERANCE_SECONDS };
    return (await jwtVerify(token, watched, options)).payload;
  } catch (error) {
    throw keysFailed ? error : invalidToken();
  }
}

function publicKeyOf({ publicKey }: JwtSettings): KeyObject {
  let key: KeyObject;
  try {
    key = createPublicKey(publicKey!.includes('-----BEGIN') ? publicKey! : readFileSync(publicKey!));
  } catch (error) {
    throw new Error(`jwt.publicKey is neither a PEM key nor a file that holds one: ${messageOf(error)}`, { cause: error });
  }
  if ((key.asymmetricKeyDetails?.modulusLength ?? Infinity) < 2048)
    throw new Error('jwt.publicKey is too weak: RSA needs 2048 bits.');
  return key;
}
