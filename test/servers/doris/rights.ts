import { dorisFailure } from './statements';

const GRANT = /^GRANT (\w+)_PRIV ON ((?:RESOURCE|(?:WORKLOAD|COMPUTE) GROUP) '[^']+'|[\w*]+(?:\.[\w*]+){0,2}) TO '(\w+)'@'%'$/i;
const ADMINS_ONLY =
  /^(?:ADMIN )?SHOW (?:FRONTENDS?|BACKENDS?|BROKER|PROC|ROLES|ALL GRANTS)\b|\b(?:front|back)ends\(|role_mappings/i;

export const AUDIT_RIGHT = 'SELECT ON internal.__internal_schema.audit_log';

/** A right is written as in its GRANT, without `_PRIV`. An admin holds them all. */
export const holds = (doris, user, right) =>
  user !== 'reader' || ['ADMIN ON *.*.*', right].some((held) => doris.grants.has(`${user} ${held}`));

/** Only a GRANT in Doris's own form gives a right. */
export function takeGrant(doris, { user }, statement) {
  const [, right, object, grantee] = GRANT.exec(statement) ?? [];
  if (right && user === 'root') doris.grants.add(`${grantee} ${right} ON ${object}`);
}

export function checkRights(doris, { user }, statement) {
  if (holds(doris, user)) return;
  if (/\bjobs\("type"="insert"\)/.test(statement)) throw dorisFailure('only ADMIN priv can operate');
  const guarded = [[ADMINS_ONLY, 'ADMIN ON *.*.*'], [/__internal_schema/, AUDIT_RIGHT], ...doris.guarded];
  const [, lacking] = guarded.find(([pattern, right]) => pattern.test(statement) && !holds(doris, user, right)) ?? [];
  if (!lacking) return;
  throw dorisFailure(`Access denied; you need (at least one of) the (${lacking.split(' ')[0]}) privilege(s) for this operation`);
}
