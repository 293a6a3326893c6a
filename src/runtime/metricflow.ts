import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import * as z from 'zod';
import {
  PROTOCOL_MISMATCH,
  PROVIDER_FAILED,
  PROVIDER_FLOODED,
  PROVIDER_START_FAILED,
  PROVIDER_TIMEOUT,
  REQUEST_FAILED,
  RESPONSE_INVALID,
} from '../errors/reasons/semantic';
import { SluiceError } from '../errors/sluice-error';
import { cancelled } from './cancellation';
import type { ConnectionSettings } from './connections/settings';

type Provider = NonNullable<ConnectionSettings['metricflow']>;

const PROTOCOL = 'doris-mcp-metricflow/v1';
const ENVIRONMENT = { LANG: 'C.UTF-8', LC_ALL: 'C.UTF-8', PYTHONUNBUFFERED: '1' };
const MOST_STDERR_BYTES = 64 * 1024;
const HAS_GROUPS = process.platform !== 'win32';

const object = z.record(z.string(), z.unknown());
const refusal = z.object({ reason_code: z.string().regex(/^[A-Z][A-Z0-9_]{0,127}$/) });

/** One request to one new process. Gives the answer's `data`. */
export async function askProvider(provider: Provider, operation: string, args: object, signal?: AbortSignal) {
  const request_id = randomUUID();
  const output = await exchange(
    provider,
    JSON.stringify({ protocol_version: PROTOCOL, request_id, operation, arguments: args }),
    signal,
  );
  const answer = objectIn(output);
  if (answer.protocol_version !== PROTOCOL || answer.request_id !== request_id) {
    throw new SluiceError(PROTOCOL_MISMATCH, `The provider did not echo the request_id and the protocol_version ${PROTOCOL}.`);
  }
  if (answer.ok === false) {
    const name = refusal.safeParse(answer.error).data?.reason_code ?? REQUEST_FAILED.name;
    throw new SluiceError({ ...REQUEST_FAILED, name }, `The provider refused ${operation} with ${name}.`);
  }
  const { data } = object.safeParse(answer.data);
  if (answer.ok === true && data) return data;
  throw new SluiceError(RESPONSE_INVALID, "The provider's answer needs ok, and an object as data.");
}

function objectIn(output: Buffer): Record<string, unknown> {
  try {
    return object.parse(JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(output)));
  } catch {
    throw new SluiceError(RESPONSE_INVALID, 'The provider did not print one JSON object in UTF-8.');
  }
}

function exchange({ command, projectDirectory, timeoutSeconds, maxOutputBytes }: Provider, input: string, signal?: AbortSignal) {
  return new Promise<Buffer>((resolve, reject) => {
    if (signal?.aborted) throw cancelled();
    const [program = '', ...args] = command;
    // In a group of its own, whatever the provider starts can be ended with it.
    const child = spawn(program, args, {
      cwd: projectDirectory ?? dirname(program),
      env: ENVIRONMENT,
      detached: HAS_GROUPS,
      windowsHide: true,
    });
    const chunks: Buffer[] = [];
    let [outBytes, errorBytes, over] = [0, 0, false];

    function kill(): void {
      try {
        if (child.pid && HAS_GROUPS) process.kill(-child.pid, 'SIGKILL');
        else child.kill('SIGKILL');
      } catch {
        // The group has already ended.
      }
    }
    function end(failure?: SluiceError): void {
      if (over) return;
      over = true;
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      process.off('exit', kill);
      kill();
      for (const stream of child.stdio) stream?.destroy();
      if (failure) reject(failure);
      else resolve(Buffer.concat(chunks));
    }
    const abort = () => end(cancelled());
    const flooded = (bytes: number) => end(new SluiceError(PROVIDER_FLOODED, `The provider wrote more than ${bytes} bytes.`));
    const timer = setTimeout(
      () => end(new SluiceError(PROVIDER_TIMEOUT, `The provider did not finish in ${timeoutSeconds} s.`)),
      timeoutSeconds * 1000,
    );
    signal?.addEventListener('abort', abort);
    process.on('exit', kill);

    child.on('error', ({ code }: NodeJS.ErrnoException) => {
      const hint = "Check the command and projectDirectory of the connection's metricflow.";
      end(new SluiceError(PROVIDER_START_FAILED, `The provider could not be started (${code}).`, { hint }));
    });
    child.on('close', (status, killedBy) => {
      const how = killedBy ?? `exit status ${status}`;
      end(status === 0 ? undefined : new SluiceError(PROVIDER_FAILED, `The provider ended with ${how}.`));
    });
    child.stdout.on('data', (chunk: Buffer) =>
      (outBytes += chunk.length) > maxOutputBytes ? flooded(maxOutputBytes) : chunks.push(chunk),
    );
    // Its error output can quote a profile's credentials, so it is only counted.
    child.stderr.on('data', (chunk: Buffer) => (errorBytes += chunk.length) > MOST_STDERR_BYTES && flooded(MOST_STDERR_BYTES));
    // A provider that exits without reading is judged by its exit and its output.
    child.stdin.on('error', () => {}).end(input);
  });
}
