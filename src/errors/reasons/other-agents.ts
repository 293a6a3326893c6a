import { failed } from '../sluice-error';

export const ACCESS_PAUSED = failed('AGENT_ACCESS_PAUSED', 403, 'The person has paused all agent access.');
export const EDITOR_GONE = failed('EDITOR_GONE', 503, 'The editor closed during an attached write, whose outcome is unknown.');
