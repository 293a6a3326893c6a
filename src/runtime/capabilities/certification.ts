import type { EngineName, Server } from '../../engines/session';

/** The release lines that the tests run against real servers. No other version counts as certified. */
export const CERTIFIED_VERSIONS: Readonly<Partial<Record<EngineName, readonly string[]>>> = {
  postgres: ['13', '18'],
  mysql: ['5.7', '8.0', '9.6'],
  mariadb: ['10.11'],
  redis: ['8.8'],
};

/** Below these, Sluice's own statements do not parse or its safeguards do not exist. */
export const MINIMUM_VERSIONS: Readonly<Partial<Record<EngineName, string>>> = {
  postgres: '9.6.0',
  mysql: '5.7.8',
  mariadb: '10.2.5',
  doris: '2.0.0',
  redis: '6.0.0',
};

export function isCertified({ engine, version }: Server): boolean {
  return CERTIFIED_VERSIONS[engine]?.some((line) => `${version}.`.startsWith(`${line}.`)) ?? false;
}
