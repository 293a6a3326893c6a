const DRIVER = new RegExp(
  '^jdbc:(?:aws-wrapper:|p6spy:|otel:)?(postgresql|mysql|mariadb|redis)' +
    '(?::(?:loadbalance|replication|sequential|aurora|failover))?:(.*)$',
  'is',
);

/** The driver's parameters that Sluice spells otherwise. */
const RESPELT: readonly [RegExp, string][] = [
  [/^useSSL=false$/i, 'ssl-mode=DISABLED'],
  [/^verifyServerCertificate=true$/i, 'ssl-mode=VERIFY_CA'],
  [/^sslMode=trust$/i, 'ssl-mode=REQUIRED'],
  [/^serverSslCert=(.*)$/i, 'ssl-ca=$1'],
  [/^currentSchema=(.*)$/i, 'options=-csearch_path%3D$1'],
];

/** A JDBC URL as one of ours. Any other text, and a driver that Sluice does not know, stays as it is. */
export function fromJdbc(url: string): string {
  const [, driver, rest = ''] = DRIVER.exec(url.trim()) ?? [];
  if (!driver) return url;
  // PostgreSQL's driver also takes a database alone.
  const [, place = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(
    rest.startsWith('//') ? rest.slice(2) : `localhost/${rest.replace(/^\//, '')}`,
  )!;
  const pairs = query.split(/&(?:amp;)?/).filter(Boolean);
  const ownMode = pairs.some((pair) => /^sslmode=/i.test(pair));
  const parameters = pairs
    .filter((pair) => !(ownMode && /^(useSSL|verifyServerCertificate)=/i.test(pair)) && !/^(user|password)=$/i.test(pair))
    .map((pair) => RESPELT.reduce((text, [spelling, ours]) => text.replace(spelling, ours), pair));
  // Of several hosts, the first is the primary.
  const firstHost = place.replace(/^((?:.*@)?[^,/]*),[^/]*/, '$1');
  return `${driver.toLowerCase()}://${firstHost}${parameters.length > 0 ? `?${parameters.join('&')}` : ''}`;
}
