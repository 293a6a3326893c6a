import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { giveToServer, scratchFolder } from './process';

/** A private CA, a server certificate for `localhost` alone, and a client certificate for the user `holder`. */
export function makeCertificates() {
  const folder = scratchFolder();
  function make(name, subject, ...more) {
    const files = { cert: join(folder, `${name}.crt`), key: join(folder, `${name}.key`) };
    const request = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '2', '-subj', `/CN=${subject}`];
    execFileSync('openssl', [...request, '-keyout', files.key, '-out', files.cert, ...more], { stdio: 'pipe' });
    return files;
  }
  const ca = make('ca', 'Test CA');
  const signed = ['-CA', ca.cert, '-CAkey', ca.key, '-addext', 'basicConstraints=CA:FALSE'];
  const server = make('server', 'localhost', ...signed, '-addext', 'subjectAltName=DNS:localhost');
  const client = make('client', 'holder', ...signed);
  giveToServer(folder);
  return { ca: ca.cert, server, client };
}
