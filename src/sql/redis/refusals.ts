/** Why a command that changes no key is refused all the same, and what to use in place of one. */
const REASONS = new Map(
  Object.entries({
    'keys clusterscan cluster|getkeysinslot': 'Use db_catalog.scan_keys or SCAN, which go in small steps.',
    sort: 'Use SORT_RO.',
    bitfield: 'Use BITFIELD_RO.',
    'georadius georadiusbymember': 'Use GEOSEARCH.',
    'getex getdel': 'Use GET.',
    'hgetex hgetdel': 'Use HMGET.',
    select: 'Pass database instead.',
    xreadgroup: 'Use XRANGE or XPENDING.',
    touch: "It changes a key's idle time; use EXISTS.",
    dump: 'Its bytes cannot be masked; read the key by its TYPE.',
    lcs: "Its time grows with the product of the values' lengths, and it cannot be stopped; GET both.",
    'eval eval_ro evalsha evalsha_ro fcall fcall_ro': "A script's work cannot be bounded, nor its answer masked.",
    'blpop brpop blmpop bzpopmin bzpopmax bzmpop': 'It waits, and removes what it reads; use LRANGE or ZRANGE.',
    'subscribe psubscribe ssubscribe monitor wait waitaof': 'It waits on the server.',
    'config|get acl|getuser acl|list acl|log': 'Its answer can hold passwords; INFO and db_cluster give the rest.',
    'slowlog|get commandlog|get': "Its answer holds other clients' values; use db_query.list_slow_queries.",
    'client|list': 'Use INFO clients, or db_cluster.',
  }).flatMap(([names, reason]) => names.split(' ').map((name) => [name, reason] as const)),
);

/** `first` and `second` are a command's first two words, in lower case. */
export const whyRefused = (first: string, second: string) => REASONS.get(`${first}|${second}`) ?? REASONS.get(first);
