import type { Server } from '../session';
import type { DorisHttp } from './http';

export interface DorisServer extends Server {
  readonly http: DorisHttp;
}

/** For variants that serve Doris alone. */
export function httpOf(server: Server): DorisHttp {
  return (server as DorisServer).http;
}
