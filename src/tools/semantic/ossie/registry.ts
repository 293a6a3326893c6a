import { LRUCache } from 'lru-cache';
import { createHash } from 'node:crypto';
import { readFile, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { SAMPLE_FILES } from '../../../engines/sample/semantic-model';
import {
  BINDING_INVALID,
  BINDING_VERSION,
  FILE_LIMIT,
  FILE_NOT_FOUND,
  MODEL_AMBIGUOUS,
  MODEL_INVALID,
  MODEL_LIMIT,
  OUTSIDE_ROOT,
  SYMLINK_REJECTED,
  TOTAL_LIMIT,
} from '../../../errors/reasons/semantic';
import { SluiceError, type Reason } from '../../../errors/sluice-error';
import type { Connection } from '../../../runtime/connection';
import { textOf } from '../../../runtime/files/settings-file';
import { modelRef } from '../arguments';
import { parseFile, type SourceFile } from './documents';
import { binding as bindingSchema, BINDING_API, bindingsFile, versioned, type Binding, type Model } from './formats';
import { modelsIn } from './validation';

const MIB = 1024 * 1024;
const MOST_MODELS = 64;

export interface BoundModel {
  readonly ref: string;
  readonly model: Model;
  readonly binding: Binding;
  readonly revision: string;
  readonly bindingId: string;
}

export interface Registry {
  readonly models: BoundModel[];
  /** Why a model could not be loaded, by its model_ref. */
  readonly broken: Map<string, SluiceError>;
}

type Refuse = (reason: Reason, message: string) => SluiceError;

/** The files are read on every call, and parsed again only when their text has changed. */
const parsedFiles = new LRUCache<string, Promise<SourceFile>>({ max: 2 * MOST_MODELS });
const validModels = new WeakMap<SourceFile, Model[]>();

const digestOf = (...parts: unknown[]) => createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);

function parsed(file: string, text: string, malformed: Reason): Promise<SourceFile> {
  const key = digestOf(file, text, malformed.name);
  if (!parsedFiles.has(key)) parsedFiles.set(key, parseFile(file, text, malformed));
  return parsedFiles.get(key)!;
}

/** A connection's models. It throws only if the bindings file as a whole is unusable. */
export async function loadRegistry({ name, settings: { semantic } }: Connection): Promise<Registry> {
  const path = semantic?.bindings ?? 'bindings.json';
  const text = semantic ? await readText(path, (reason, message) => new SluiceError(reason, message)) : SAMPLE_FILES[path]!;
  const file = await parsed(path, text, BINDING_INVALID);
  const { api_version = BINDING_API } = file.checked(versioned, file.value, BINDING_INVALID);
  if (api_version !== BINDING_API) throw file.problem(BINDING_VERSION, ['api_version'], `api_version must be ${BINDING_API}.`);
  const sources = Object.entries(file.checked(bindingsFile, file.value, BINDING_INVALID).model_sources);
  if (sources.length > MOST_MODELS)
    throw file.problem(MODEL_LIMIT, ['model_sources'], `At most ${MOST_MODELS} models may be bound.`);

  const registry: Registry = { models: [], broken: new Map() };
  const sizes = new Map<string, number>();
  for (const [ref, entry] of sources) {
    const at =
      (...keys: string[]): Refuse =>
      (reason, message) =>
        file.problem(reason, ['model_sources', ref, ...keys], message);
    try {
      if (!modelRef.safeParse(ref).success) throw at()(BINDING_INVALID, 'A model_ref is letters, digits and _ . : / @ - +');
      const binding = file.checked(bindingSchema, entry, BINDING_INVALID, ['model_sources', ref]);
      if (binding.route_profile !== 'global' && binding.route_profile !== name) continue;
      const folder = semantic && (semantic.modelDirectory ?? dirname(path));
      const modelPath = folder ? await inside(folder, binding.model_file, at('model_file')) : binding.model_file;
      const modelText = folder ? await readText(modelPath, at('model_file')) : SAMPLE_FILES[modelPath]!;
      if ([...sizes.set(modelPath, Buffer.byteLength(modelText)).values()].reduce((sum, size) => sum + size) > 8 * MIB) {
        throw at('model_file')(TOTAL_LIMIT, 'The model files together are over 8 MiB.');
      }
      const model = boundModel(await parsed(modelPath, modelText, MODEL_INVALID), binding, at);
      registry.models.push({
        ref,
        model,
        binding,
        revision: digestOf(modelText, binding),
        bindingId: `binding.${digestOf(ref, binding)}`,
      });
    } catch (error) {
      if (!(error instanceof SluiceError)) throw error;
      registry.broken.set(ref, error);
    }
  }
  return registry;
}

function boundModel(file: SourceFile, binding: Binding, at: (...keys: string[]) => Refuse): Model {
  if (!validModels.has(file)) validModels.set(file, modelsIn(file));
  const [model, other] = validModels.get(file)!.filter(({ name }) => name === (binding.model_name ?? name));
  if (other) throw at('model_file')(MODEL_AMBIGUOUS, `${binding.model_file} has several models, so model_name is required.`);
  if (!model) throw at('model_name')(BINDING_INVALID, `${binding.model_file} has no model ${binding.model_name}.`);
  const names = new Set(model.datasets.map(({ name }) => name));
  const stray = Object.keys(binding.datasets).find((name) => !names.has(name));
  if (stray) throw at('datasets', stray)(BINDING_INVALID, `The model has no dataset ${stray}.`);
  const unbound = [...names].find((name) => !Object.hasOwn(binding.datasets, name));
  if (unbound) throw at('datasets')(BINDING_INVALID, `The dataset ${unbound} is not bound.`);
  return model;
}

async function inside(folder: string, name: string, refuse: Refuse): Promise<string> {
  const path = resolve(folder, name);
  const within = relative(folder, path);
  if (within.split(sep)[0] === '..' || isAbsolute(within)) throw refuse(OUTSIDE_ROOT, `${name} is outside the model directory.`);
  const [realFolder, real] = await Promise.all([realpath(folder), realpath(path)]).catch(unreadable(path, refuse));
  if (relative(join(realFolder, within), real) !== '')
    throw refuse(SYMLINK_REJECTED, `${name} is reached through a symbolic link.`);
  return path;
}

async function readText(path: string, refuse: Refuse): Promise<string> {
  const found = await stat(path).catch(unreadable(path, refuse));
  if (!found.isFile()) throw refuse(FILE_NOT_FOUND, `${path} is not a file.`);
  if (found.size > 2 * MIB) throw refuse(FILE_LIMIT, `${path} is over 2 MiB.`);
  const bytes = await readFile(path).catch(unreadable(path, refuse));
  try {
    return textOf(bytes);
  } catch {
    throw refuse(MODEL_INVALID, `${path} is not UTF-8.`);
  }
}

function unreadable(path: string, refuse: Refuse) {
  return ({ code }: NodeJS.ErrnoException): never => {
    throw refuse(FILE_NOT_FOUND, `${path} cannot be read (${code}).`);
  };
}
