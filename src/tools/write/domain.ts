import type { Domain } from '../child';
import { executeWrite } from './execute-write';

export const writeDomain: Domain = {
  name: 'db_write',
  title: 'Database Write',
  summary: 'Change data; the person approves each statement.',
  icon: 'edit',
  writes: true,
  when: 'sluice.writesAllowed',
  children: [executeWrite],
};
