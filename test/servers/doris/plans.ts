import { holds } from './rights';
import { resolveTable } from './tables';

/** The body of an FE's JSON answer. */
export const feAnswer = (data, code = 0) => ({ msg: code === 0 ? 'success' : 'Bad Request', code, data, count: 0 });

/** EXPLAIN of a query of one table, and the profile of every query that runs with `enable_profile`. */
export function addPlans(doris) {
  doris.on(/^EXPLAIN (?:VERBOSE )?((?:SELECT|WITH) .*)$/is, ([, query], session) => {
    const [, from] = /\bFROM (\w[\w.-]*)(?! ?[\w(.-]*\()/i.exec(query) ?? [];
    const table = from && from !== 'slow' ? resolveTable(doris, session, from) : undefined;
    const [[, where], [, limit]] = [/ WHERE (.*?)(?: LIMIT \d+)?$/i, / LIMIT (\d+)$/i].map((shape) => shape.exec(query) ?? []);
    const scan = table && [
      '  0:VOlapScanNode(113)',
      `     TABLE: ${table.key.replace('internal.', '')}(${table.name}), PREAGGREGATION: ON`,
      ...(where ? [`     PREDICATES: ${where}`] : []),
      `     cardinality=${table.cardinality ?? table.rows.length}, avgRowSize=0.0, numNodes=1`,
      ...(limit ? [`     limit: ${limit}`] : []),
    ];
    const head = ['PLAN FRAGMENT 0', '  PARTITION: UNPARTITIONED', '', '  VRESULT SINK', '     MYSQL_PROTOCAL', ''];
    const lines = [...head, ...(scan ?? ['  0:VUNION(32)', '     constant exprs: ', '         1'])];
    return { columns: ['Explain String(Nereids Planner)'], rows: lines.map((line) => [line]) };
  });

  /** By query id: the statement, and how often its profile has been asked for. */
  doris.profiles = new Map();
  doris.route(/^\/rest\/v2\/manager\/query\/profile\/text\/(.+)$/, ([, id], { user }) => {
    const found = doris.profiles.get(id);
    if (!holds(doris, user)) return feAnswer('Access denied; you need the ADMIN privilege', 403);
    if (!found) return feAnswer(`query id ${id} not found`, 403);
    // The BEs report late, so the first answer has only the summary.
    return feAnswer({ profile: found.text ?? profileOf(id, found.statement, found.asked++ > 0) });
  });
  doris.route(/^\/rest\/v2\/manager\/query\/trace_id\/(.+)$/, ([, traceId]) => {
    const [id] = [...doris.profiles].find(([, { context }]) => context === `trace_id:${traceId}`) ?? [];
    return id ? feAnswer(id) : feAnswer(`Not found query id with trace id ${traceId}`, 403);
  });
  doris.route(/^\/api\/profile\/text\?query_id=(.*)$/, ([, id]) => `query id ${id} not found`);
}

function profileOf(id, statement, reported) {
  const summary = `Summary:
   - Profile ID: ${id}
   - Task Type: QUERY
   - Total: 41ms
   - Task State: OK
   - Sql Statement: ${statement}
Execution Summary:
   - Is Cached: No
`;
  const merged = `MergedProfile
     Fragments:
       Fragment 0:
         Pipeline : 0(instance_num=1):
           RESULT_SINK_OPERATOR (id=0):
              - ExecTime: avg 1.200ms, max 1.200ms, min 1.200ms
              - InputRows: sum 500, avg 500, max 500, min 500
             OLAP_SCAN_OPERATOR (id=0. nereids_id=113. table name = orders(orders)):
                - ExecTime: avg 30.500ms, max 30.500ms, min 30.500ms
                - RowsProduced: sum 500, avg 500, max 500, min 500
`;
  return reported ? summary + merged : summary;
}
