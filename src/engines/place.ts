import type { Endpoint, Place } from './endpoint';

/** Where to dial for a server: the place itself, or our end of the tunnel to it. TLS goes on checking the endpoint's own host. */
export async function placeOf(endpoint: Endpoint): Promise<Place> {
  const { scheme, socket, host, port, tunnel } = endpoint;
  const place = socket ? { path: scheme === 'postgres' ? `${socket}/.s.PGSQL.${port}` : socket } : { host, port };
  return tunnel ? tunnel(place) : place;
}
