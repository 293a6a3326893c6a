import type { Domain } from '../child';
import { getRuntimeCapabilities } from './get-runtime-capabilities';

export const clusterDomain: Domain = {
  name: 'db_cluster',
  title: 'Database Cluster',
  summary: 'Server health.',
  icon: 'server',
  children: [getRuntimeCapabilities],
};
