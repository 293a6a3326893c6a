import * as z from 'zod';
import { SQL_ENGINES } from '../../engines/session';
import { defineChild } from '../child';
import { foundSchema, renderFound } from './answers';
import { rowArguments, subject, textArguments } from './arguments';

export const fulltextSearch = defineChild({
  name: 'fulltext_search',
  title: 'Search by keyword',
  description: 'The rows that best match words.',
  input: z.strictObject({ ...subject, ...textArguments, ...rowArguments }),
  output: foundSchema,
  render: renderFound,
  variants: [
    {
      name: 'text_search',
      engines: SQL_ENGINES,
      run: async (args, context) => (await import('./searches')).searchText(args, context),
    },
  ],
});
