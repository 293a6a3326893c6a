// A second extension in the test editor. It runs the tests' functions in the extension host, and supplies a scripted model
// and a participant that calls tools the way an agent mode does.
const { connect } = require('node:net');
const { createInterface } = require('node:readline');
const vscode = require('vscode');

/** `turns` are the model's next answers, each a list of texts and `{name, input}` calls. `requests` is what it was sent. */
const model = { turns: [], requests: [], maxInputTokens: 12_000 };
let calls = 0;

const textOf = (part) =>
  part.value ?? part.content?.map(textOf).join('') ?? JSON.stringify({ name: part.name, input: part.input });

const provider = {
  provideLanguageModelChatInformation: () => [
    {
      ...{ id: 'scripted', name: 'Scripted', family: 'scripted', version: '1', isUserSelectable: true, isDefault: true },
      ...{ maxInputTokens: model.maxInputTokens, maxOutputTokens: 4000, capabilities: { toolCalling: true } },
    },
  ],
  async provideLanguageModelChatResponse(_, messages, options, progress) {
    model.requests.push({ messages: messages.map(textOf), tools: options.tools?.map((tool) => tool.name) ?? [] });
    for (const part of model.turns.shift() ?? ['Done.']) {
      if (part.error) throw new Error(part.error);
      if (typeof part === 'string') progress.report(new vscode.LanguageModelTextPart(part));
      else progress.report(new vscode.LanguageModelToolCallPart(`call${calls++}`, part.name, part.input));
    }
  },
  provideTokenCount: async (_, text) => Math.ceil((typeof text === 'string' ? text : textOf(text)).length / 4),
};

async function agent(request, _, stream, token) {
  const { User, Assistant } = vscode.LanguageModelChatMessage;
  const messages = [User(request.prompt)];
  for (let again = true; again;) {
    again = false;
    const response = await request.model.sendRequest(messages, { tools: [...vscode.lm.tools] }, token);
    for await (const part of response.stream) {
      if (part instanceof vscode.LanguageModelTextPart) stream.markdown(part.value);
      if (!(part instanceof vscode.LanguageModelToolCallPart)) continue;
      const options = { input: part.input, toolInvocationToken: request.toolInvocationToken };
      const result = await vscode.lm.invokeTool(part.name, options, token);
      messages.push(Assistant([part]), User([new vscode.LanguageModelToolResultPart(part.callId, result.content)]));
      again = true;
    }
  }
}

exports.activate = () => {
  vscode.lm.registerLanguageModelChatProvider('scripted', provider);
  vscode.chat.createChatParticipant('test.agent', agent);
  const socket = connect(process.env.PROBE_SOCKET);
  createInterface({ input: socket }).on('line', async (line) => {
    const { id, source, argument } = JSON.parse(line);
    // The test runner's compiler wraps named functions in `__name`.
    const run = async () => new Function('__name', `return ${source}`)((named) => named)(vscode, argument, model);
    const answer = await run().then(
      (value) => ({ value }),
      (error) => ({ error: error.message }),
    );
    socket.write(`${JSON.stringify({ id, ...answer })}\n`);
  });
};
