import type { Masking } from '../../runtime/masking/masking';
import { escapeText } from './escape';

/** Tells a model what it was not shown, so that it does not take the marks for data. */
export function maskedLine({ masked, masked_because }: ReturnType<Masking['report']>): string {
  if (!masked) return '';
  const why = masked_because ? ` (${masked_because.join('; ')})` : '';
  return `\n# Masked: ${escapeText(masked.join(', ') + why)}`;
}
