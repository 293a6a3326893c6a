import { rule } from '../../evidence/findings';

export const STALE = rule('MATERIALIZED_VIEW_STALE', 'medium', 'The view no longer matches its base tables');
export const EMPTY = rule('MATERIALIZED_VIEW_NOT_POPULATED', 'high', 'The view was never filled, so reading it fails');
export const FAILED = rule('MATERIALIZED_VIEW_REFRESH_FAILED', 'high', 'The last refresh or build failed');
