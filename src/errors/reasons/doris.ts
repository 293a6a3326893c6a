import { failed, invalid } from '../sluice-error';

export const HTTP_INVALID_RESPONSE = failed('*_HTTP_INVALID_RESPONSE', 502, "A Doris node's HTTP answer cannot be used.");
export const AI_CALL_LIMIT = invalid('QUERY_AI_CALL_LIMIT', "The plan's estimate of model calls is over the cap, or unknown.");
