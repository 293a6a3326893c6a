import { EDITOR_GONE } from '../errors/reasons/other-agents';
import { SluiceError } from '../errors/sluice-error';
import { EditorLink } from '../runtime/attach/editor-link';
import type { Answer } from '../tools/answer';
import { callTool } from '../tools/dispatch';

/** Hands each call to the editor while one is open, and makes it here while none is. */
export function throughEditor(home: string): typeof callTool {
  const link = new EditorLink(home);
  return async (runtime, caller, domain, input) => {
    const relayed = await link.relay({ tool: domain.name, input, output: caller.output }, caller.signal);
    if (typeof relayed === 'object') return relayed.answer as Answer;
    // A read can simply be made again. A write never is.
    const admit = relayed === 'editor gone' && domain.name === 'db_write' ? refuseAgain : caller.admit;
    return callTool(runtime, { ...caller, admit }, domain, input);
  };
}

function refuseAgain(): never {
  const hint = 'Check the data before you try again.';
  throw new SluiceError(EDITOR_GONE, 'The editor closed during the write, so whether it took effect is unknown.', { hint });
}
