import { unquote } from './lexing';
import { addMetadata } from './metadata';
import { addPlans } from './plans';
import { dorisFailure } from './statements';
import { addSelect, recordsOf, STRING } from './tables';

const VARIABLES =
  'query_timeout sql_select_limit session_context sql_dialect sql_mode enable_profile profile_level time_zone'.split(' ');

/** What every Doris answers: sessions, nodes, metadata and simple queries. */
export function addBuiltIns(doris, { frontends = [{ IsMaster: 'true' }], backends = [{}] }) {
  addSelect(doris);
  addMetadata(doris);
  addSessions(doris);
  addPlans(doris);

  const node = { Host: '127.0.0.1', Alive: 'true', ErrMsg: '', Version: doris.build };
  const frontend = { ...node, HttpPort: doris.httpPort, QueryPort: doris.port, Role: 'FOLLOWER', IsMaster: 'false' };
  const backend = { ...node, HttpPort: doris.beHttpPort, TabletNum: 281, DataUsedCapacity: '9.690 MB', UsedPct: '35.36 %' };
  doris.on(/^SHOW FRONTENDS$/i, recordsOf(frontends.map((own, index) => ({ Name: `fe_${index}`, ...frontend, ...own }))));
  doris.on(/^SHOW BACKENDS$/i, recordsOf(backends.map((own, index) => ({ BackendId: 10_002 + index, ...backend, ...own }))));
  doris.on(/^SHOW GRANTS$/i, (_, { user }) =>
    recordsOf([
      {
        UserIdentity: `'${user}'@'%'`,
        GlobalPrivs: user === 'reader' ? null : 'Node_priv,Admin_priv',
        DatabasePrivs: 'internal.information_schema: Select_priv; internal.shop: Select_priv',
        WorkloadGroupPrivs: 'normal: Usage_priv',
      },
    ]),
  );
}

function addSessions(doris) {
  const functions = {
    'current_user()': ({ user }) => `'${user}'@'%'`,
    'connection_id()': ({ id }) => id,
    'database()': ({ database }) => database,
    'last_query_id()': ({ lastQueryId }) => lastQueryId,
    '@@version_comment': () => doris.comment,
    '@@enable_audit_plugin': () => Number(doris.auditing),
    '@@version': () => '5.7.99',
    '@@sql_mode': ({ variables }) => variables.sql_mode ?? '',
  };
  const known = Object.keys(functions).join('|').replaceAll('()', '\\(\\)');
  const item = `(${STRING}|-?[\\d.]+|NULL|TRUE|FALSE|${known})(?: AS (\\w+))?`;
  doris.on(new RegExp(`^SELECT ${item}(?:, ?${item})*$`, 'i'), ([statement], session) => {
    const items = [...statement.slice(7).matchAll(new RegExp(`${item}(?:, ?|$)`, 'giy'))];
    const constants = { null: null, true: 1, false: 0 };
    const valueOf = (text, key = text.toLowerCase()) =>
      /^['"]/.test(text) ? unquote(text) : key in functions ? functions[key](session) : key in constants ? constants[key] : text;
    return {
      columns: items.map(([, text, alias]) => [alias ?? text, /^-?\d+$/.test(text) ? 'BIGINT' : 'VARCHAR']),
      rows: [items.map(([, text]) => valueOf(text))],
    };
  });

  doris.on(/^SET (?:SESSION )?TRANSACTION READ ONLY$/i, undefined);
  doris.on(/^SET GLOBAL enable_audit_plugin = (true|false)$/i, ([, value]) => void (doris.auditing = value === 'true'));
  doris.on(/^SET (\w+) ?= ?(.+)$/i, ([, name, value], session) => {
    const tooOld = name === 'sql_dialect' && !doris.atLeast('2.1.0');
    if (!VARIABLES.includes(name) || tooOld) throw dorisFailure(`Unknown system variable '${name}'`);
    if (name === 'query_timeout' && !/^[1-9]\d*$/.test(value))
      throw dorisFailure('query_timeout can be set only to a positive value');
    session.variables[name] = /^['"]/.test(value) ? unquote(value) : value;
  });

  // Any query of the table `slow` runs until its time is up or it is killed.
  doris.on(/^SELECT .* FROM slow\b/i, (_, session) => {
    return new Promise((_, reject) => {
      const end = (why) => {
        clearTimeout(timer);
        session.interrupt = undefined;
        reject(dorisFailure(`(127.0.0.1)[CANCELLED]${why}`));
      };
      const timer = setTimeout(end, 1000 * (session.variables.query_timeout ?? 900), 'query is timeout').unref();
      session.interrupt = () => end('cancel query by user');
    });
  });
  doris.running = () => [...doris.sessions].filter((session) => session.interrupt).length;
  doris.on(/^SHOW (?:FULL )?PROCESSLIST$/i, (_, asker) =>
    recordsOf(
      [...doris.sessions].map((session) => ({
        CurrentConnected: session === asker ? 'Yes' : 'No',
        Id: session.id,
        User: session.user,
        Host: session.host,
        LoginTime: '2025-02-01 08:00:00',
        Command: session.interrupt || session === asker ? 'Query' : 'Sleep',
        QueryId: session.queryId,
        Info: session.text,
      })),
    ),
  );
  doris.on(/^KILL QUERY (?:(\d+)|"(.+)")$/i, ([, id, traceId]) => {
    const knowsTraces = doris.atLeast('3.0.7') || (doris.atLeast('2.1.11') && !doris.atLeast('3.0.0'));
    const target = [...doris.sessions].find((session) =>
      id ? session.id === Number(id) : knowsTraces && session.variables.session_context === `trace_id:${traceId}`,
    );
    if (!target) throw { errno: 1094, message: `Unknown thread id: ${id ?? traceId}` };
    target.interrupt?.();
  });
}
