import { failed, invalid, retryable } from '../sluice-error';

export const INDEX_NOT_FOUND = invalid('SEARCH_INDEX_NOT_FOUND', 'The table has no search index of that name.', 404);
export const ANALYZER_NOT_FOUND = invalid('SEARCH_ANALYZER_NOT_FOUND', 'No such analyzer or text search configuration.', 404);
export const ROW_NOT_FOUND = invalid('SEARCH_ROW_NOT_FOUND', 'like_row names no row that has a vector.', 404);
export const TEXT_INDEX_REQUIRED = failed('SEARCH_TEXT_INDEX_REQUIRED', 409, 'The columns have no full-text index.');
export const ANN_INDEX_REQUIRED = failed('SEARCH_ANN_INDEX_REQUIRED', 409, 'No approximate index serves the column and metric.');
export const DIMENSION_UNKNOWN = failed('SEARCH_ANN_DIMENSION_UNKNOWN', 409, 'The index does not state its dimension.');
export const ROW_KEY_REQUIRED = failed('SEARCH_ROW_KEY_REQUIRED', 409, 'The rows have no identity to fuse two rankings by.');
export const METRIC_UNSUPPORTED = failed(
  'SEARCH_ANN_METRIC_UNSUPPORTED',
  501,
  "The index's metric is not one that Sluice knows.",
);
export const SEARCH_UNSUPPORTED = failed('SEARCH_CAPABILITY_UNSUPPORTED', 501, 'The server cannot search in this way.');
export const TOKENS_INVALID = failed('SEARCH_TOKENIZE_INVALID_RESPONSE', 502, 'TOKENIZE did not return a list of tokens.');
export const EMBEDDING_NOT_CONFIGURED = failed(
  'SEARCH_EMBEDDING_NOT_CONFIGURED',
  503,
  'Nothing can turn query_text into a vector.',
);
export const EMBEDDING_FAILED = failed('SEARCH_EMBEDDING_FAILED', 502, 'The embedding model refused, or gave no vector.');
export const EMBEDDING_UNAVAILABLE = retryable('SEARCH_EMBEDDING_UNAVAILABLE', 503, 'The embedding endpoint is down or busy.');
