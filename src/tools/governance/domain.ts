import type { Domain } from '../child';
import { analyzeKeyspace } from './analyze-keyspace';
import { listAiResources } from './list-ai-resources';
import { listUdfs } from './list-udfs';

export const governanceDomain: Domain = {
  name: 'db_governance',
  title: 'Database Governance',
  summary: 'Data quality, lineage, access.',
  icon: 'law',
  children: [listUdfs, analyzeKeyspace, listAiResources],
};
