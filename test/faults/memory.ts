import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

/** The process never came near to holding a huge value. Only Linux reports the peak. */
export function assertSmallPeak(pid) {
  if (process.platform !== 'linux') return;
  const kilobytes = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  assert.ok(kilobytes < 200_000, `the peak was ${kilobytes} kB`);
}
