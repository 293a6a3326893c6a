import {
  BACKEND_UNAVAILABLE,
  EXECUTION_FAILED,
  OBJECT_NOT_FOUND,
  PERMISSION_DENIED,
  SYNTAX_ERROR,
} from '../../errors/reasons/calls';
import { SluiceError, type Reason } from '../../errors/sluice-error';
import { ErrorReply, type Reply } from './replies';

const REASONS: readonly [Reason, RegExp, hint?: string][] = [
  [PERMISSION_DENIED, /^(NOPERM|NOAUTH)/],
  [BACKEND_UNAVAILABLE, /^(LOADING|CLUSTERDOWN|MASTERDOWN|TRYAGAIN|BUSY|MOVED|ASK) /],
  [OBJECT_NOT_FOUND, /^(ERR no such key|NOGROUP|ERR unknown (sub)?command)/i],
  [SYNTAX_ERROR, /^ERR (syntax error|wrong number of arguments)/],
  [EXECUTION_FAILED, /^WRONGTYPE/, 'TYPE gives the kind of value that a key holds.'],
  [EXECUTION_FAILED, /^CROSSSLOT/, 'In a cluster, name one key at a time.'],
];

/** The reply, unless it is an error. */
export function unlessError(reply: Reply | undefined): Reply {
  if (reply === undefined) throw new SluiceError(EXECUTION_FAILED, 'The answer is too large to read.');
  if (!(reply instanceof ErrorReply)) return reply;
  const { message } = reply;
  const [reason = EXECUTION_FAILED, , advice] = REASONS.find(([, shape]) => shape.test(message)) ?? [];
  const [, user = '<user>', command] =
    /^NOPERM (?:User (\S+)|this user) has no permissions to run the '(.+?)'/.exec(message) ?? [];
  const hint = command ? `ACL SETUSER ${user} +${command} would allow it.` : advice;
  throw new SluiceError(reason, message, { server_code: message.split(' ')[0], hint });
}
