import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { createServer } from 'node:tls';
import { makeCertificate } from '../redis';

/** TLS in front of a plain loopback port. Gives its own port, and the file of its certificate. */
export async function startTlsFront(targetPort) {
  const { cert, key } = makeCertificate();
  const server = createServer(
    { cert: readFileSync(cert), key: readFileSync(key), ALPNProtocols: ['h2', 'http/1.1'] },
    (client) => {
      const upstream = connect(targetPort, '127.0.0.1');
      for (const socket of [client, upstream]) socket.unref().on('error', () => {});
      client.pipe(upstream).pipe(client);
    },
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { port: server.address().port, cert };
}
