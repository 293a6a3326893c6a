import { MYSQL_FAMILY, POSTGRES_FAMILY } from '../../engines/session';
import { defineChild, type Context } from '../child';
import { foundSchema, renderFound } from './answers';
import { searchRequest, type SearchRequest } from './arguments';
import { ANN_READY, DORIS_4 } from './probes';

const run = async (args: SearchRequest, context: Context) => (await import('./requests')).searchByRequest(args, context);

export const searchData = defineChild({
  name: 'search_data',
  title: 'Search a table',
  description: 'text needs query and fields, vector needs vector; hybrid filters by text and orders by vector.',
  input: searchRequest,
  output: foundSchema,
  render: renderFound,
  variants: [
    { name: 'vector_hybrid_search', ...DORIS_4, probes: [ANN_READY], run },
    { name: 'inverted_text_search', engines: ['doris'], run },
    { name: 'vector_hybrid_search', engines: POSTGRES_FAMILY, run },
    { name: 'fulltext_index', engines: MYSQL_FAMILY, run },
  ],
});
