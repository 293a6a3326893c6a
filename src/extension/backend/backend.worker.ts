import { parentPort } from 'node:worker_threads';
import { callMethods } from './calls';
import { capabilityMethods } from './capabilities';
import { connectionMethods } from './connections';
import { listingMethods } from './listings';
import { planMethods } from './plans';
import { sqlFileMethods } from './sql-files';
import { editor, offered, type Standing } from './state';

const METHODS = {
  ...callMethods,
  ...capabilityMethods,
  ...connectionMethods,
  ...listingMethods,
  ...planMethods,
  ...sqlFileMethods,
};

export type BackendMethods = typeof METHODS & { inform(standing: Standing): void };

Object.assign(offered, METHODS);
parentPort!.on('message', (message) => editor.receive(message));

// Only on the extension host's own thread does `fetch` use the editor's proxy and certificates.
globalThis.fetch = async (url, { signal, ...request } = {}) => {
  const { status, moved } = await editor.ask('fetch', { url: String(url), request }, signal ?? undefined);
  return new Response(moved?.pipeThrough(new TransformStream(), { signal: signal ?? undefined }), { status });
};
