import { readFile, stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import type { Endpoint } from '../endpoint';
import { unreachable } from '../unreachable';

/** The password that `.pgpass` holds for the endpoint. */
export async function fromPasswordFile(endpoint: Endpoint): Promise<string | undefined> {
  const { getFileName, getPassword } = (await import('pgpass/lib/helper')).default;
  const path = getFileName();
  const file = await stat(path).catch(() => undefined);
  if (!file?.isFile()) return undefined;
  if (process.platform !== 'win32' && file.mode & 0o077)
    throw unreachable(endpoint, 'password', `${path} is not used, because others may read it`, `Run: chmod 600 ${path}`);
  // Spaces at the end of a line are a part of its password.
  const text = new TextDecoder().decode(await readFile(path)).replace(/^[ \t]+/gm, '');
  if (text.includes('\0')) throw unreachable(endpoint, 'password', `${path} is not UTF-8`, 'Save it as UTF-8.');
  const { host, port, user, database = user } = endpoint;
  return new Promise((resolve) => getPassword({ host, port, user, database }, Readable.from([text]), resolve));
}
