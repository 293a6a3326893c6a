import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import { MAX_PLAN_BYTES, tooLarge } from '../../../plan/refusals';

export async function readPlanFile(path: string): Promise<string> {
  if ((await stat(path)).size > MAX_PLAN_BYTES) throw tooLarge();
  return readPlanStream(createReadStream(path));
}

export async function readPlanStream(stream: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_PLAN_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  return decode(Buffer.concat(chunks));
}

/** Profiles are often kept gzipped, and PowerShell's `>` writes UTF-16. */
function decode(bytes: Buffer): string {
  const mark = bytes.subarray(0, 2).toString('hex');
  if (mark !== '1f8b')
    return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8').decode(bytes);
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_PLAN_BYTES }).toString();
  } catch (error) {
    throw error instanceof RangeError ? tooLarge() : error;
  }
}
