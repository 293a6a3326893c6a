import type { Scope } from '../../engines/catalog';
import { scopeOf } from '../../engines/doris/tables';
import { findTable } from '../../runtime/schema/find-table';
import type { Context } from '../child';
import { databaseOf } from '../evidence/subjects';
import { idIn, idOf, partsOf } from './flows';

/** The object from which a walk starts. On Doris it need not exist any more, since the audit log remembers it. */
export async function rootOf(context: Context, { object, ...scope }: Scope & { object: string }): Promise<string> {
  const reader = context.database.reader(scope);
  if (reader.server.engine !== 'doris') {
    const { schema, database, name } = await findTable(reader, object);
    return idOf([schema ?? database, name]);
  }
  const name = partsOf(object);
  const id = idIn([scopeOf(reader).catalog, name.length > 1 ? '' : databaseOf(context, scope)], name);
  context.database.confinement?.admit([partsOf(id).slice(0, -1)], scope);
  return id;
}
