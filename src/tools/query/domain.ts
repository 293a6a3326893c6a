import type { Domain } from '../child';
import { executeQuery } from './execute-query';
import { explainQuery } from './explain-query';
import { getResultPage } from './get-result-page';

export const queryDomain: Domain = {
  name: 'db_query',
  title: 'Database Query',
  summary: 'Run read-only SQL; find why it is slow.',
  icon: 'play',
  children: [executeQuery, explainQuery, getResultPage],
};
