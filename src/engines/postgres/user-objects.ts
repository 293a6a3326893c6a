import { Sql } from '../../sql/template';

/** Objects below this id came with the server. */
export const FIRST_USER_OID = 16384;

/** For templates. Bound as a value, it would have the server plan the statement anew each time. */
export const FIRST_USER = new Sql([{ text: String(FIRST_USER_OID) }]);
