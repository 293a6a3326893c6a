import type { Child } from '../child';
import { checkEmbeddings } from './check-embeddings';
import { diagnoseSearchQuery } from './diagnose-search-query';
import { fulltextSearch } from './fulltext-search';
import { hybridSearch } from './hybrid-search';
import { inspectSearchIndexes } from './inspect-search-indexes';
import { listSearchableColumns } from './list-searchable-columns';
import { measureRecall } from './measure-recall';
import { previewTextAnalysis } from './preview-text-analysis';
import { searchData } from './search-data';
import { vectorSearch } from './vector-search';

export const CHILDREN: readonly Child[] = [
  searchData,
  previewTextAnalysis,
  inspectSearchIndexes,
  diagnoseSearchQuery,
  listSearchableColumns,
  vectorSearch,
  fulltextSearch,
  hybridSearch,
  measureRecall,
  checkEmbeddings,
];
