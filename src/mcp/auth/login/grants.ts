import type {
  AuthorizationCode,
  AuthorizationCodeModel,
  RefreshToken,
  RefreshTokenModel,
  Token,
} from '@node-oauth/oauth2-server';
import { LRUCache } from 'lru-cache';
import { digestOf, newToken } from '../identity';
import type { Account } from './accounts';
import { findClient, mayRedirect } from './clients';

/** One sign-in. Every code and token that descends from it ends with it. */
export interface SignIn extends Account {
  ended?: boolean;
}

type Kept<Value> = Value & { spent?: boolean };

/** What the OAuth library keeps. It is in memory alone, because a sign-in holds a database password. */
export function createGrants(stillHolds: (account: Account) => Promise<boolean>) {
  const store = <Value extends object>() => new LRUCache<string, Kept<Value>>({ max: 100_000, ttl: 1, ttlAutopurge: true });
  const [codes, access, refresh] = [store<AuthorizationCode>(), store<Token>(), store<RefreshToken>()];
  const until = (date: Date | undefined) => ({ ttl: Math.max(Number(date) - Date.now(), 1) });

  /** A code or refresh token that comes twice has been copied, so the whole sign-in ends. */
  function spend(kept: Kept<AuthorizationCode | RefreshToken>): boolean {
    if (kept.spent) kept.user.ended = true;
    kept.spent = true;
    return !kept.user.ended;
  }

  const model: Omit<AuthorizationCodeModel & RefreshTokenModel, 'getAccessToken'> = {
    generateAuthorizationCode: async () => newToken(),
    generateAccessToken: async () => newToken(),
    generateRefreshToken: async () => newToken(),
    getClient: async (id) => findClient(id),
    validateRedirectUri: async (uri, client) => mayRedirect(uri, client),
    async saveAuthorizationCode(code, client, user) {
      codes.set(digestOf(code.authorizationCode), { ...code, client, user }, until(code.expiresAt));
      return { ...code, client, user };
    },
    getAuthorizationCode: async (code) => codes.get(digestOf(code)),
    revokeAuthorizationCode: async (code) => spend(code),
    async saveToken(token: Token, client, user) {
      const kept = { ...token, accessToken: '', refreshToken: '', client, user };
      access.set(digestOf(token.accessToken), kept, until(token.accessTokenExpiresAt));
      refresh.set(digestOf(token.refreshToken!), kept, until(token.refreshTokenExpiresAt));
      return { ...token, client, user };
    },
    async getRefreshToken(token) {
      const kept = refresh.get(digestOf(token));
      // An account that was dropped, or whose password changed, gets no new token.
      if (kept && !kept.user.ended && !(await stillHolds(kept.user as SignIn))) kept.user.ended = true;
      return kept;
    },
    revokeToken: async (token) => spend(token),
  };

  return {
    model: { ...model, getAccessToken: async (token: string) => access.get(digestOf(token)) },
    end(token: string): void {
      const kept = access.get(digestOf(token)) ?? refresh.get(digestOf(token));
      if (kept) kept.user.ended = true;
    },
  };
}
