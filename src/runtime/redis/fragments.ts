import type { Part, Reading } from '../../engines/redis/reads/reading';
import { textOf } from '../../sql/redis/quoting';
import { holdsSensitiveKey } from '../masking/documents';
import type { Masking } from '../masking/masking';

const SAMPLE_BYTES = 65_536;

/**
 * Keys inside JSON are masked by their names, and a fragment can leave the name out. A small value is searched whole. A large one
 * counts as sensitive if it looks like JSON at its start or just before the fragment.
 */
export async function mustHide(
  { detached, key = '', range }: Pick<Part, 'detached' | 'key' | 'range'>,
  reading: Reading,
  masking: Masking,
): Promise<boolean> {
  const { rules } = masking;
  if (!detached || !rules) return false;
  if (detached === 'fragment' && rules.redisKey(textOf(key)) === 'exempt') return false;
  const hides = detached === 'unknown' || (await maySplitJson());
  if (hides) masking.note(detached === 'fragment' ? 'a part of a JSON value' : 'values from other keys');
  return hides;

  async function maySplitJson(): Promise<boolean> {
    const starts = new Set([0, Math.max(0, (range?.start ?? 0) + 1 - SAMPLE_BYTES)]);
    const samples = await reading.askAll([...starts].map((start) => ['GETRANGE', key, start, start + SAMPLE_BYTES - 1]));
    return samples.some((sample) => {
      if (!Buffer.isBuffer(sample)) return true;
      const text = sample.toString();
      return sample.length < SAMPLE_BYTES ? holdsSensitiveKey(text, undefined, rules!) : /^\s*(\[\s*)*\{\s*"|"\s*:/.test(text);
    });
  }
}
