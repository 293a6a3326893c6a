import * as z from 'zod';
import { ARGUMENT_INVALID, RESULT_EXPIRED } from '../../errors/reasons/calls';
import { SluiceError } from '../../errors/sluice-error';
import type { Connection } from '../../runtime/connection';
import { defineChild } from '../child';
import { withPageFooter } from '../text/pages';

const ASK_AGAIN = 'Make the first call again.';

const whatIsHidden = ({ settings }: Pick<Connection, 'settings'>) => JSON.stringify([settings.databases, settings.mask]);

export const getResultPage = defineChild({
  name: 'get_result_page',
  title: 'Next page of an answer',
  description: 'Continues a long answer from memory, without running it again.',
  input: z.strictObject({ result_id: z.string().max(64), page: z.int().min(1) }),
  output: z.object({ result_id: z.string(), page: z.int(), pages: z.int(), text: z.string() }),
  render: ({ text, result_id, page, pages }) => withPageFooter(text, result_id, page, pages),
  runLocally({ result_id, page }, { runtime, caller }) {
    const answer = runtime.answers.find(caller, result_id);
    if (!answer)
      throw new SluiceError(RESULT_EXPIRED, 'No such answer is kept; they last ten minutes.', {
        hint: ASK_AGAIN,
      });
    // Access may have been withdrawn since the first page.
    const { connection } = answer;
    if (connection && whatIsHidden(runtime.connection(connection.name, caller)) !== whatIsHidden(connection))
      throw new SluiceError(RESULT_EXPIRED, "The connection's databases or mask have changed since.", { hint: ASK_AGAIN });
    const text = answer.pages[page - 1];
    if (text === undefined) throw new SluiceError(ARGUMENT_INVALID, `The answer has ${answer.pages.length} pages.`);
    return { result_id, page, pages: answer.pages.length, text };
  },
});
