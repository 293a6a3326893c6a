import * as vscode from 'vscode';

export interface ToolStep {
  callId: string;
  name: string;
  input: object;
  result: string;
}

/** One answer of the model: its words, and the calls that it made with their results. */
export interface Round {
  text: string;
  steps: ToolStep[];
}

export interface Exchange {
  prompt: string;
  rounds: Round[];
}

/** Kept with each answer, so that a follow-up question still has the tool results. */
export interface AnswerMetadata {
  connection: string;
  exchange: Exchange;
  ending: string;
}

const DROPPED = '# This result was dropped to save room. Call again if you need it.';

/** Earlier exchanges with this connection. Another connection's rows have no place here. */
export function earlierExchanges({ history }: vscode.ChatContext, connection: string): Exchange[] {
  return history.flatMap((turn) => {
    const metadata = turn instanceof vscode.ChatResponseTurn ? (turn.result.metadata as AnswerMetadata | undefined) : undefined;
    return metadata?.connection === connection ? metadata.exchange : [];
  });
}

/** Fits a conversation to the model's budget: first the oldest exchanges go, then the oldest results of the current one. */
export class Transcript {
  private readonly counts = new Map<string, number>();

  constructor(
    private readonly model: vscode.LanguageModelChat,
    private readonly instructions: string,
    private readonly earlier: readonly Exchange[],
    private readonly current: Exchange,
  ) {}

  async messages(tools: readonly vscode.LanguageModelChatTool[]): Promise<vscode.LanguageModelChatMessage[]> {
    // A tenth is left for what the provider adds around each message.
    let room = this.model.maxInputTokens * 0.9 - (await this.tokens(this.instructions + JSON.stringify(tools)));
    const current = structuredClone(this.current);
    for (const step of current.rounds.slice(0, -1).flatMap((round) => round.steps)) {
      if ((await this.tokensOf(current)) <= room) break;
      step.result = DROPPED;
    }
    room -= await this.tokensOf(current);
    const kept = [current];
    for (const exchange of this.earlier.toReversed()) {
      if ((room -= await this.tokensOf(exchange)) < 0) break;
      kept.unshift(exchange);
    }
    return [
      vscode.LanguageModelChatMessage.User(this.instructions),
      ...kept.flatMap((exchange) => messagesOf(exchange, tools.length > 0)),
    ];
  }

  private async tokensOf({ prompt, rounds }: Exchange): Promise<number> {
    const texts = rounds.flatMap(({ text, steps }) => [
      text,
      ...steps.flatMap(({ input, result }) => [JSON.stringify(input), result]),
    ]);
    return (await Promise.all([prompt, ...texts].map((text) => this.tokens(text)))).reduce((sum, count) => sum + count, 0);
  }

  private async tokens(text: string): Promise<number> {
    if (!this.counts.has(text)) this.counts.set(text, text ? await this.model.countTokens(text) : 0);
    return this.counts.get(text)!;
  }
}

/** Some providers refuse tool messages in a request that offers no tools, so such a request gets only the words. */
function messagesOf({ prompt, rounds }: Exchange, withTools: boolean): vscode.LanguageModelChatMessage[] {
  const { User, Assistant } = vscode.LanguageModelChatMessage;
  const answers = rounds.flatMap(({ text, steps }) => {
    const words = text ? [new vscode.LanguageModelTextPart(text)] : [];
    if (!withTools || steps.length === 0) return text ? [Assistant(words)] : [];
    return [
      Assistant([...words, ...steps.map(({ callId, name, input }) => new vscode.LanguageModelToolCallPart(callId, name, input))]),
      User(
        steps.map(
          ({ callId, result }) => new vscode.LanguageModelToolResultPart(callId, [new vscode.LanguageModelTextPart(result)]),
        ),
      ),
    ];
  });
  return [User(prompt), ...answers];
}
