import { invalid } from '../sluice-error';

export const REDIS_KEY_TOO_LARGE = invalid(
  'QUERY_KEY_TOO_LARGE',
  'The Redis command would block the server on keys of this size.',
);
