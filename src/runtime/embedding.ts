import * as z from 'zod';
import { isLoopback } from '../engines/endpoint';
import { EMBEDDING_FAILED, EMBEDDING_NOT_CONFIGURED, EMBEDDING_UNAVAILABLE } from '../errors/reasons/search';
import { SluiceError } from '../errors/sluice-error';
import { sql } from '../sql/template';
import { cancelled } from './cancellation';
import { ENV_REFERENCE } from './connections/url-parts';
import type { Database } from './database';
import { timeoutFor } from './limits';

const MOST_BYTES = 4 * 1024 * 1024;
const vectorSchema = z.array(z.number()).min(1);
const answerSchema = z.object({ data: z.array(z.object({ embedding: vectorSchema })).min(1) });

/** One call to a model: Doris's own where AI functions are allowed, else the connection's endpoint. */
export async function embed(database: Database, text: string): Promise<number[]> {
  const { server, connection } = database;
  if (server.engine !== 'doris' || !connection.settings.aiFunctions)
    return decoded(answerSchema, await post(database, text)).data[0]!.embedding;
  const limits = { maxRows: 1, maxBytes: MOST_BYTES, maxCellBytes: MOST_BYTES };
  const { rows } = await database.unseen({ sql: server.dialect.build(sql`SELECT EMBED(${text})`).text }, limits);
  return decoded(vectorSchema, String(rows[0]?.[0]));
}

/** No error quotes the endpoint's answer or its address, because either can hold the key. */
async function post({ connection, caller }: Database, input: string): Promise<string> {
  const { embedding, limits } = connection.settings;
  if (!embedding) {
    const hint = 'Pass query_vector or like_row, or set "embedding": {"url", "model", "apiKey"} on the connection.';
    throw new SluiceError(EMBEDDING_NOT_CONFIGURED, 'query_text needs an embedding model.', { hint });
  }
  const url = new URL(embedding.url);
  url.pathname = url.pathname.replace(/(\/embeddings)?\/?$/, '/embeddings');
  const key = embedding.apiKey?.replace(ENV_REFERENCE, (_, name: string) => process.env[name]?.trim() || missing(name));
  if (key) connection.secrets.add(key);
  if (key && url.protocol === 'http:' && !isLoopback(url.hostname)) {
    throw new SluiceError(EMBEDDING_NOT_CONFIGURED, 'The embedding key would travel unencrypted.', { hint: 'Use an https URL.' });
  }
  const deadline = AbortSignal.timeout(timeoutFor(limits, undefined));
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify({ model: embedding.model, input, dimensions: embedding.dimensions }),
      redirect: 'manual',
      signal: caller.signal ? AbortSignal.any([caller.signal, deadline]) : deadline,
    });
    return await bodyOf(response);
  } catch (error) {
    if (error instanceof SluiceError) throw error;
    if (caller.signal?.aborted) throw cancelled();
    const why = deadline.aborted ? 'did not answer in time' : 'could not be reached';
    throw new SluiceError(EMBEDDING_UNAVAILABLE, `The embedding endpoint ${why}.`);
  }
}

async function bodyOf({ ok, status, body }: Response): Promise<string> {
  if (!ok) {
    await body?.cancel();
    const passing = status === 429 || status >= 500;
    throw new SluiceError(passing ? EMBEDDING_UNAVAILABLE : EMBEDDING_FAILED, `The embedding endpoint answered HTTP ${status}.`, {
      hint: passing ? undefined : "Check the url, model and apiKey of the connection's embedding.",
    });
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  const write = (chunk: Uint8Array) => {
    if ((bytes += chunk.length) > MOST_BYTES) throw new SluiceError(EMBEDDING_FAILED, 'The embedding is larger than 4 MiB.');
    chunks.push(chunk);
  };
  await body?.pipeTo(new WritableStream({ write }));
  return Buffer.concat(chunks).toString();
}

function decoded<T>(schema: z.ZodType<T>, text: string): T {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new SluiceError(EMBEDDING_FAILED, "The embedding model's answer holds no vector.");
  }
}

function missing(name: string): never {
  throw new SluiceError(EMBEDDING_NOT_CONFIGURED, `The embedding key needs the environment variable ${name}, which is not set.`);
}
