import { EXECUTION_FAILED, OBJECT_NOT_FOUND, PERMISSION_DENIED, SYNTAX_ERROR } from '../../errors/reasons/calls';
import { hasReason } from '../../errors/sluice-error';
import type { Channel } from '../wire/channel';
import { firstRow } from './link';

export interface Banner {
  version: string;
  comment: string;
}

const RELATIVES = /doris|selectdb|velodb|starrocks|tidb|vitess|oceanbase|singlestore|memsql|clickhouse|dolt|databend|manticore/i;

export async function readBanner(channel: Channel): Promise<Banner> {
  const row = await firstRow<object>(channel, 'SELECT @@version_comment, @@version');
  const [comment = '', version = ''] = Object.values(row ?? {}).map(String);
  return { comment, version };
}

/**
 * Builds and clouds put anything in a banner, so a server has to show that it is MySQL or MariaDB: it has InnoDB, and it
 * reads dashes and comments exactly as our lexer does.
 */
export async function identify(channel: Channel, banner: Banner): Promise<'mysql' | 'mariadb' | undefined> {
  if (RELATIVES.test(`${banner.comment} ${banner.version}`) || banner.version.startsWith('5.7.99')) return undefined;
  try {
    const probe = 'SELECT 1--1 AS a, 1 /*! + 1 */ AS b, 1 /* /* */ + 1 AS c, 1 /*M! + 1 */ AS d, @@innodb_page_size > 0 AS e';
    const answer = Object.values((await firstRow<object>(channel, probe)) ?? {}).join('');
    return answer === '22211' ? 'mysql' : answer === '22221' ? 'mariadb' : undefined;
  } catch (error) {
    if (hasReason(error, SYNTAX_ERROR, EXECUTION_FAILED, OBJECT_NOT_FOUND, PERMISSION_DENIED)) return undefined;
    throw error;
  }
}
