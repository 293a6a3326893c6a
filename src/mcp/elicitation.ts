import { CLIENT_CAPABILITIES_META_KEY, inputRequired, inputResponse } from '@modelcontextprotocol/server';
import type { ClientCapabilities, InputRequiredResult, Server, ServerContext } from '@modelcontextprotocol/server';
import { randomUUID } from 'node:crypto';
import type { Caller } from '../runtime/caller';
import { describeQuestion, type WriteQuestion } from '../runtime/questions';

const ANSWER_WAIT_MS = 10 * 60_000;
const QUESTION_KEY = 'approval';

/** A call that has asked, and waits in this process for the client to come back with the answer. */
interface Suspended<Result> {
  /** Who called, and with what. */
  readonly subject: string;
  readonly question: WriteQuestion;
  readonly result: Promise<Result>;
  readonly stop: AbortController;
  answer(approved: boolean): void;
}

const suspended = new Map<string, Suspended<unknown>>();

/**
 * Runs a call whose writes are put to the person by elicitation. Before 2026-07-28 the server asks within the call. Since then
 * it ends the request with the question, and the client repeats the request with the answer; the first call stays suspended
 * under a random state meanwhile, so an answer is good once, and only for the very statement that was shown.
 */
export async function withElicitation<Result>(
  server: Server,
  context: ServerContext,
  subject: unknown,
  call: (asking: Pick<Caller, 'signal' | 'approveWrite'>) => Promise<Result>,
): Promise<Result | InputRequiredResult> {
  const { envelope, signal } = context.mcpReq;
  const perRequest = (envelope as Record<string, ClientCapabilities | undefined> | undefined)?.[CLIENT_CAPABILITIES_META_KEY];
  const { elicitation } = perRequest ?? server.getClientCapabilities() ?? {};
  if (!elicitation || (elicitation.url && !elicitation.form)) return call({ signal });
  if (perRequest) return resume<Result>(context, JSON.stringify(subject)) ?? suspend(context, JSON.stringify(subject), call);
  const approveWrite = async (question: WriteQuestion) => {
    const answer = await context.mcpReq
      .elicitInput(formFor(question), { signal, timeout: ANSWER_WAIT_MS, relatedRequestId: context.mcpReq.id })
      .catch(() => undefined);
    return approves(question, answer);
  };
  return call({ signal, approveWrite });
}

function suspend<Result>(
  { mcpReq }: ServerContext,
  subject: string,
  call: (asking: Pick<Caller, 'signal' | 'approveWrite'>) => Promise<Result>,
) {
  const stop = new AbortController();
  const abort = () => stop.abort();
  mcpReq.signal.addEventListener('abort', abort);
  return new Promise<Result | InputRequiredResult>((resolve, reject) => {
    const approveWrite = (question: WriteQuestion) =>
      new Promise<boolean>((settle) => {
        const requestState = randomUUID();
        const expiry = setTimeout(() => answer(false), ANSWER_WAIT_MS).unref();
        const answer = (approved: boolean) => {
          suspended.delete(requestState);
          clearTimeout(expiry);
          settle(approved);
        };
        suspended.set(requestState, { subject, question, result, stop, answer });
        mcpReq.signal.removeEventListener('abort', abort);
        resolve(inputRequired({ requestState, inputRequests: { [QUESTION_KEY]: inputRequired.elicit(formFor(question)) } }));
      });
    const result = call({ signal: stop.signal, approveWrite });
    result.then(resolve, reject);
  });
}

/** Nothing unless the request repeats one that is suspended. Any other state or answer counts for nothing. */
function resume<Result>({ mcpReq }: ServerContext, subject: string): Promise<Result> | undefined {
  const waiting = suspended.get(mcpReq.requestState<string>() ?? '');
  if (waiting?.subject !== subject) return undefined;
  const response = inputResponse(mcpReq.inputResponses, QUESTION_KEY);
  mcpReq.signal.addEventListener('abort', () => waiting.stop.abort());
  waiting.answer(response.kind === 'elicit' && approves(waiting.question, response));
  return waiting.result as Promise<Result>;
}

/** The form always has a field, because some hosts accept an empty one without showing it. */
function formFor(question: WriteQuestion) {
  const { nameToType } = question;
  const properties: Record<string, ({ type: 'boolean' } | { type: 'string' }) & { title: string }> =
    nameToType === undefined
      ? { approve: { type: 'boolean', title: 'Run this write' } }
      : { name: { type: 'string', title: `Type ${nameToType} to run this write` } };
  const typing = nameToType === undefined ? '' : `\n\nTo approve, type: ${nameToType}`;
  const message = `An agent asks to write to a database.\n\n${describeQuestion(question)}${typing}`;
  return { message, requestedSchema: { type: 'object' as const, properties, required: Object.keys(properties) } };
}

function approves(
  { nameToType }: WriteQuestion,
  answer: { action: string; content?: Record<string, unknown> } | undefined,
): boolean {
  if (answer?.action !== 'accept') return false;
  return nameToType === undefined ? answer.content?.approve === true : String(answer.content?.name).trim() === nameToType;
}
