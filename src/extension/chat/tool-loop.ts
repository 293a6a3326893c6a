import * as vscode from 'vscode';
import { isRecord } from '../../plan/text/fields';
import type { Answer } from '../../tools/answer';
import { showSqlActions, showStep } from './response';
import type { Exchange, Round, Transcript } from './transcript';

export type Ending = 'finished' | 'ran out' | 'failed' | 'cancelled';

export const MOST_ROUNDS = 12;
const REPEATED = '# Error: this exact call has already failed, so it was not made again. Change it, or say what is in the way.';

export interface Loop {
  readonly model: vscode.LanguageModelChat;
  readonly transcript: Transcript;
  readonly exchange: Exchange;
  readonly connection: string;
  readonly tools: readonly vscode.LanguageModelChatTool[];
  readonly stream: vscode.ChatResponseStream;
  readonly token: vscode.CancellationToken;
  call(tool: string, input: object): Promise<Answer>;
}

/** Lets the model call tools until it answers in words alone, for a bounded number of rounds. */
export async function runLoop(loop: Loop): Promise<Ending> {
  const { tools, stream, token, connection } = loop;
  const failures = new Set<string>();
  for (let count = 0; count < MOST_ROUNDS; count++) {
    const { round, calls } = await nextRound(loop);
    showSqlActions(stream, round.text, connection);
    if (token.isCancellationRequested) return 'cancelled';
    if (calls.length === 0 || tools.length === 0) return 'finished';

    for (const { callId, name, input } of calls) {
      const key = JSON.stringify([name, input], sortedKeys);
      let result = tools.some((tool) => tool.name === name) ? REPEATED : `# Error: there is no tool ${name}.`;
      if (result === REPEATED && !failures.has(key)) {
        const started = performance.now();
        const { envelope, text } = await loop.call(name, input);
        if (token.isCancellationRequested) return 'cancelled';
        showStep(stream, connection, input, envelope, performance.now() - started);
        if (envelope.mode === 'error') failures.add(key);
        result = text;
      }
      round.steps.push({ callId, name, input, result });
    }
  }
  return 'ran out';
}

async function nextRound({ model, transcript, exchange, tools, stream, token }: Loop) {
  const response = await model.sendRequest(await transcript.messages(tools), { tools: [...tools] }, token);
  const round: Round = { text: '', steps: [] };
  const calls: vscode.LanguageModelToolCallPart[] = [];
  exchange.rounds.push(round);
  for await (const part of response.stream) {
    if (part instanceof vscode.LanguageModelToolCallPart) calls.push(part);
    if (!(part instanceof vscode.LanguageModelTextPart)) continue;
    stream.markdown(part.value);
    round.text += part.value;
  }
  return { round, calls };
}

function sortedKeys(_key: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b))) : value;
}
