const METHODS = { ldap: /ldap/i, oidc: /oauth|openid|oidc/i };

/** From the names of the sign-in methods in use, where they could be read. */
export function providersBy(methods: readonly unknown[] | undefined) {
  return Object.entries(METHODS).map(([provider, pattern]) => ({
    provider,
    status: !methods ? 'unknown' : methods.some((method) => pattern.test(String(method))) ? 'configured' : 'not_configured',
  }));
}
