import type { Child } from '../child';
import { executeWrite } from './execute-write';

export const CHILDREN: readonly Child[] = [executeWrite];
