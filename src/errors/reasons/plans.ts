import { invalid } from '../sluice-error';

export const PLAN_UNREADABLE = invalid('PLAN_UNREADABLE', 'The text is not a plan or profile in a known format.');
export const PLAN_TOO_LARGE = invalid('PLAN_TOO_LARGE', 'The plan is larger than 64 MiB or deeper than 1,000 levels.', 413);
