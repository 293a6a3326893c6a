import '@vscode/codicons/dist/codicon.css';
import './page.css';

interface EditorApi<Outgoing, State> {
  postMessage(message: Outgoing | { type: 'ready' }): void;
  /** The editor keeps this while the page is hidden, and across a reload of the window. */
  getState(): State | undefined;
  setState(state: State): void;
}

declare function acquireVsCodeApi<Outgoing, State>(): EditorApi<Outgoing, State>;

/** Connects a page to its host. A hidden page is thrown away, so the host answers every `ready` with what to show. */
export function connect<Incoming, Outgoing, State>(receive: (message: Incoming) => void): EditorApi<Outgoing, State> {
  const api = acquireVsCodeApi<Outgoing, State>();
  window.addEventListener('message', ({ data }: MessageEvent<Incoming>) => receive(data));
  api.postMessage({ type: 'ready' });
  return api;
}
