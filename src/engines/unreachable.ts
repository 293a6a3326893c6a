import { CONNECTION_UNREACHABLE } from '../errors/reasons/connections';
import { messageOf, SluiceError } from '../errors/sluice-error';
import { addressOf, type Endpoint } from './endpoint';

export type Cause = 'tunnel' | 'name' | 'port' | 'tls' | 'password' | 'database' | 'server';

const UNTRUSTED_CERTIFICATE = /self.signed|unable to (verify|get)|certificate (has expired|signature)/i;

export function unreachable(endpoint: Endpoint, cause: Cause, why: string, hint?: string, more = {}): SluiceError {
  const message = `Cannot connect to ${addressOf(endpoint)}: ${why.replace(/\.$/, '')}.`;
  return new SluiceError(CONNECTION_UNREACHABLE, message, { cause, hint, ...more });
}

/** A failure that a weaker TLS mode would get past. `url_parameter` lets Add Connection offer it. */
export function tlsFailure(endpoint: Endpoint, why: string, mode: 'disable' | 'require' | 'verify-ca', lead = ''): SluiceError {
  const mysqlNames = { disable: 'DISABLED', require: 'REQUIRED', 'verify-ca': 'VERIFY_CA' };
  const parameter = /^(mysql|mariadb|doris)$/.test(endpoint.scheme) ? `ssl-mode=${mysqlNames[mode]}` : `sslmode=${mode}`;
  const effect = { disable: 'without encryption', require: 'encrypted but unverified', 'verify-ca': 'without checking the name' };
  const hint = `${lead}To connect ${effect[mode]}, add ${parameter} to the URL.`;
  return unreachable(endpoint, 'tls', why, hint, { url_parameter: parameter });
}

/** Names the cause of a failure that came from the network or TLS, not from the server. */
export function transportFailure(endpoint: Endpoint, error: unknown): SluiceError {
  const code = String((error as { code?: unknown }).code);
  const message = messageOf(error);
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') {
    return unreachable(endpoint, 'name', `the host name ${endpoint.host} does not resolve`, 'Check its spelling, and any VPN.');
  }
  if (code === 'ECONNREFUSED' || code === 'ENOENT') {
    const where = endpoint.socket ? 'that socket' : `port ${endpoint.port}`;
    return unreachable(endpoint, 'port', `nothing listens on ${where}`, 'Check that the server is running.', { transient: true });
  }
  if (/timeout|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH/i.test(code + message)) {
    return unreachable(endpoint, 'port', `no answer from port ${endpoint.port}`, 'Check the port, the scheme and any firewall.');
  }
  if (/not support (SSL|secure)/i.test(message)) return tlsFailure(endpoint, 'the server does not offer TLS', 'disable');
  if (/altnames|does not match/i.test(message)) {
    return tlsFailure(endpoint, `the TLS certificate is for another host name (${message})`, 'verify-ca');
  }
  if (UNTRUSTED_CERTIFICATE.test(message)) {
    const lead = "Add sslrootcert=<file> with the server's CA to the URL. ";
    return tlsFailure(endpoint, `the TLS certificate is not trusted (${message})`, 'require', lead);
  }
  if (/SSL|TLS|certificate/i.test(code + message)) return unreachable(endpoint, 'tls', `TLS failed (${message})`);
  return unreachable(endpoint, 'server', message || code, 'Check that the port belongs to this kind of server.', {
    transient: true,
  });
}
