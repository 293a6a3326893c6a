import { parseJSONRPCMessage, type JSONRPCMessage, type Transport } from '@modelcontextprotocol/server';

const LONGEST_MESSAGE = 10 * 1024 * 1024;

/** One JSON message a line, as in the SDK's transport, but `take` sees each before the SDK spends any time on it. */
export class StdioTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onerror?: Transport['onerror'];
  onclose?: Transport['onclose'];
  private unfinished = '';

  constructor(private readonly take: (message: unknown) => boolean) {}

  async start(): Promise<void> {
    process.stdin.setEncoding('utf8').on('data', (chunk: string) => this.read(chunk));
    process.stdin.on('error', (error) => this.onerror?.(error));
    process.stdout.on('error', () => void this.close());
  }

  async send(message: JSONRPCMessage | object): Promise<void> {
    process.stdout.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    process.stdin.destroy();
    this.onclose?.();
  }

  private read(chunk: string): void {
    const lines = chunk.split('\n');
    lines[0] = this.unfinished + lines[0];
    this.unfinished = lines.pop()!;
    for (const line of lines) {
      try {
        const message: unknown = JSON.parse(line);
        if (!this.take(message)) this.onmessage?.(parseJSONRPCMessage(message));
      } catch (error) {
        // A syntax error would quote the line, which may hold anything.
        if (!(error instanceof SyntaxError)) this.onerror?.(error as Error);
      }
    }
    if (this.unfinished.length <= LONGEST_MESSAGE) return;
    this.onerror?.(new Error('A message is longer than 10 MiB.'));
    void this.close();
  }
}
