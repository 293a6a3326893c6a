import { EXECUTION_FAILED, OBJECT_NOT_FOUND, PERMISSION_DENIED, SYNTAX_ERROR } from '../errors/reasons/calls';
import { hasReason } from '../errors/sluice-error';

/** For a step that the answer can do without: nothing if the server refuses it. A lost session or a cancel still fails. */
export async function unlessRefused<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (hasReason(error, PERMISSION_DENIED, OBJECT_NOT_FOUND, SYNTAX_ERROR, EXECUTION_FAILED)) return undefined;
    throw error;
  }
}
