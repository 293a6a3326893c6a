import type { Access } from '../../runtime/connections/settings';
import { withoutPassword } from '../../runtime/connections/url-parts';

export const ACCESS_WORDS: Readonly<Record<Access, string>> = {
  none: 'no agent access',
  read: 'agents can read',
  write: 'agents can read, and ask to write',
};

export function shownUrl(url: string): string {
  try {
    return withoutPassword(url).url;
  } catch {
    return '(not a URL)';
  }
}
