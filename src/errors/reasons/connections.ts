import { failed, invalid, type Reason } from '../sluice-error';

export const CONNECTION_REQUIRED = invalid('CONNECTION_REQUIRED', 'There are several connections, or none, and none was named.');
export const CONNECTION_NOT_FOUND = invalid('CONNECTION_NOT_FOUND', 'No connection of that name is granted to agents.', 404);
export const CONFIG_INVALID = failed('CONFIG_INVALID', 500, 'The connections file, or a URL in it, cannot be read.');
export const WORKSPACE_UNTRUSTED = failed('WORKSPACE_UNTRUSTED', 403, 'The editor is in Restricted Mode.');

export const CONNECTION_UNREACHABLE: Reason = {
  name: 'CONNECTION_UNREACHABLE',
  code: 'CHILD_CAPABILITY_UNAVAILABLE',
  status: 503,
  meaning: 'No connection could be opened; `details.cause` is tunnel, name, port, tls, password, database or server.',
};
export const ENGINE_NOT_SUPPORTED: Reason = {
  name: 'ENGINE_NOT_SUPPORTED',
  code: 'CHILD_CAPABILITY_UNAVAILABLE',
  status: 501,
  meaning: 'The server is not one whose rules Sluice knows, or the child has no meaning on it.',
};
