import { DEPENDENCY_UNRESOLVED, MODEL_NOT_FOUND } from '../../../errors/reasons/semantic';
import { SluiceError } from '../../../errors/sluice-error';
import type { Context } from '../../child';
import { consult, warn } from '../../evidence/sources';
import { namedPage } from '../../lists';
import type { ContextRequest } from '../get-semantic-context';
import type { ListArguments } from '../list-semantic-models';
import { selectContext } from './context';
import { SPEC_VERSION } from './formats';
import { joinWarnings } from './joins';
import { loadRegistry } from './registry';
import { identityOf, mappingStatus, partsOf } from './shapes';
import { renderParts } from './text';
import { viewsOf, type View } from './visibility';

const BOUNDARY = 'Nothing was run. Write the SQL from this context, and run it with db_query.execute_query.';

export async function listModels(args: ListArguments, context: Context) {
  const { models } = await loadRegistry(context.database.connection);
  const { namespace, tag } = args;
  const wanted = models.filter(
    ({ binding }) => binding.namespace === (namespace ?? binding.namespace) && (!tag || binding.tags.includes(tag)),
  );
  const items = (await viewsOf(context.database, wanted)).map((view) => ({
    ...identityOf(view),
    visible_datasets: view.datasets.length,
    mapping_status: mappingStatus(view),
    experimental: true,
  }));
  return namedPage(items, args, context);
}

export async function summarise(ref: string, withBindings: boolean, context: Context) {
  const view = await viewOf(ref, context);
  const parts = partsOf(view, 'full', withBindings);
  note(context, joinWarnings(view));
  context.showAs(() => renderParts(`${ref}, revision ${view.revision}`, { ...parts, description: view.model.description }));
  const standing = {
    spec_version: SPEC_VERSION,
    experimental: true,
    binding_id: view.bindingId,
    mapping_status: mappingStatus(view),
  };
  return { ...identityOf(view), ...standing, ...parts };
}

export async function contextFor(ref: string, request: ContextRequest, context: Context) {
  const view = await viewOf(ref, context);
  const { warnings, ...selected } = selectContext(view, request);
  note(context, warnings);
  const empty = selected.context.datasets.length === 0 ? '\n# Nothing matches; get_semantic_model_summary shows it all' : '';
  context.showAs(() => renderParts(ref, selected.context) + empty + (selected.truncated ? '\n# Cut to fit max_bytes' : ''));
  return { model_ref: ref, revision: view.revision, ...selected, execution_boundary: BOUNDARY };
}

export async function mappingOf(ref: string, datasource: string | undefined, context: Context) {
  const view = await viewOf(ref, context);
  const chosen = view.datasets.filter(({ name }) => name === (datasource ?? name));
  if (chosen.length === 0) {
    const hint = `Its datasets: ${view.datasets.map(({ name }) => name).join(', ')}.`;
    throw new SluiceError(DEPENDENCY_UNRESOLVED, `${datasource} is not among the datasets of ${ref}.`, { hint });
  }
  const datasets = chosen.map(({ name, place, conflicted, fields }) => ({
    dataset: name,
    binding_id: view.bindingId,
    object_kind: place.kind,
    status: conflicted ? 'type_conflict' : 'resolved',
    visible_fields: fields.map(({ name, column }) => ({ name, physical_columns: [column.name], physical_types: [column.type] })),
    ...(conflicted && { warnings: ['SEMANTIC_TYPE_CONFLICT'] }),
  }));
  return { model_ref: ref, revision: view.revision, mapping_status: mappingStatus(view), datasets };
}

/** A model that the account cannot see gets the same answer as one that does not exist. */
async function viewOf(ref: string, context: Context): Promise<View> {
  const { models, broken } = await loadRegistry(context.database.connection);
  if (broken.has(ref)) throw broken.get(ref)!;
  const named = models.filter((model) => model.ref === ref);
  const [view] = await consult(context, 'ossie_registry', () => viewsOf(context.database, named));
  if (!view) {
    const hint = 'list_semantic_models gives each model_ref.';
    throw new SluiceError(MODEL_NOT_FOUND, `No model that this account can see has the model_ref ${ref}.`, { hint });
  }
  note(context, view.warnings);
  return view;
}

function note(context: Context, codes: readonly string[]): void {
  for (const code of codes) warn(context, `SEMANTIC_${code}`);
}
