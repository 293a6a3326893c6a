import { PLAN_TOO_LARGE, PLAN_UNREADABLE } from '../errors/reasons/plans';
import { SluiceError } from '../errors/sluice-error';
import type { Line } from './text/frames';
import { clip } from './wording';

export const MAX_PLAN_BYTES = 64 * 1024 * 1024;
export const MAX_LEVELS = 1000;

export const tooLarge = (message = 'The plan is larger than 64 MiB.') => new SluiceError(PLAN_TOO_LARGE, message);
export const tooDeep = (message = 'The plan is deeper than 1,000 levels.') => new SluiceError(PLAN_TOO_LARGE, message);

export function unreadable({ number, text }: Line, problem: string, hint?: string): SluiceError {
  const quoted = JSON.stringify(clip(text.trim(), 60));
  return new SluiceError(PLAN_UNREADABLE, `Line ${number} ${problem}: ${quoted}.`, { line: number, hint });
}
