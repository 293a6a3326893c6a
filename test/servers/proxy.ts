import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Stands between Sluice and a server on loopback: it records what is sent, counts round trips, and can break or fall silent. */
export async function startProxy(targetPort, { delayMs = 0, rewrite = (chunk) => chunk } = {}) {
  const sockets = new Set();
  const proxy = { sent: '', roundTrips: 0, connections: 0, silent: false, dropAfterBytes: Infinity };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: targetPort, host: '127.0.0.1', noDelay: true });
    const later = (action) => (delayMs ? setTimeout(action, delayMs) : action());
    let answered = true;
    proxy.connections++;
    client.on('data', (chunk) => {
      if (answered) proxy.roundTrips++;
      answered = false;
      proxy.sent = (proxy.sent + chunk.toString()).slice(-1e6);
      if (!proxy.silent) upstream.write(chunk);
    });
    upstream.on('data', (chunk) =>
      later(() => {
        answered = true;
        if ((proxy.dropAfterBytes -= chunk.length) < 0) {
          proxy.dropAfterBytes = Infinity;
          client.destroy();
        } else if (!proxy.silent) client.write(rewrite(chunk));
      }),
    );
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(socket.unref());
      socket.on('error', () => {}).on('close', () => later(() => sockets.delete(socket) && other.destroy()));
    }
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = server.address();
  return Object.assign(proxy, {
    port,
    urlFor: (url) => url.replace(`:${targetPort}`, `:${port}`),
    dropAll: () => sockets.forEach((socket) => socket.destroy()),
  });
}
