import satisfies from 'semver/functions/satisfies';
import type { Server } from '../session';

/** Whether this is MySQL, and older than the release that brought something. */
export const isMysqlBefore = ({ engine, version }: Server, release: string) =>
  engine === 'mysql' && satisfies(version ?? release, `<${release}`);
