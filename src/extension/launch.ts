import { requireCompiled } from '../runtime/files/compiled-code';

// Compiling is nearly half of activation, so what an earlier window compiled is used again.
export const { activate, deactivate } = requireCompiled('./editor.js') as typeof import('./main');
