import { failed, invalid, retryable, type Reason } from '../sluice-error';

const unloadable = (name: string, meaning: string): Reason => ({
  name,
  code: 'CHILD_CAPABILITY_UNAVAILABLE',
  status: 503,
  meaning,
});

export const MODEL_NOT_FOUND = invalid('SEMANTIC_MODEL_NOT_FOUND', 'No model that the account can see has that model_ref.', 404);
export const DEPENDENCY_UNRESOLVED = invalid('SEMANTIC_DEPENDENCY_UNRESOLVED', 'The model shows nothing of that name.', 404);
export const CONTEXT_TOO_LARGE = invalid('SEMANTIC_CONTEXT_TOO_LARGE', 'What was asked for by name exceeds max_bytes.', 413);

export const MODEL_INVALID = unloadable('OSSIE_MODEL_INVALID', 'A model file breaks the specification.');
export const MODEL_VERSION = unloadable('OSSIE_VERSION_UNSUPPORTED', 'A model file is of another version of Ossie.');
export const BINDING_INVALID = unloadable('OSSIE_BINDING_INVALID', 'The bindings file is malformed, or does not fit its model.');
export const BINDING_VERSION = unloadable('OSSIE_BINDING_VERSION_UNSUPPORTED', 'The bindings file has another api_version.');
export const DUPLICATE_KEY = unloadable('OSSIE_DUPLICATE_KEY', 'A mapping has one key twice.');
export const DUPLICATE_DIALECT = unloadable('OSSIE_DUPLICATE_DIALECT', 'An expression has one dialect twice.');
export const EXPRESSION_UNSAFE = unloadable('OSSIE_EXPRESSION_UNSAFE', 'An expression holds a statement or a comment.');
export const QUERY_SOURCE = unloadable('OSSIE_QUERY_SOURCE_UNSUPPORTED', "A dataset's source is not the name of a table.");
export const FILE_NOT_FOUND = unloadable('OSSIE_MODEL_FILE_NOT_FOUND', 'A model or bindings file cannot be read.');
export const OUTSIDE_ROOT = unloadable('OSSIE_MODEL_PATH_OUTSIDE_ROOT', 'A model file is outside the model directory.');
export const SYMLINK_REJECTED = unloadable('OSSIE_MODEL_SYMLINK_REJECTED', 'A model file is reached through a symbolic link.');
export const SEVERAL_DOCUMENTS = unloadable('OSSIE_MULTIDOCUMENT_YAML_REJECTED', 'A file holds more than one YAML document.');
export const MODEL_AMBIGUOUS = unloadable('SEMANTIC_MODEL_AMBIGUOUS', 'A file has several models, and its binding names none.');
export const FILE_LIMIT = unloadable('OSSIE_FILE_LIMIT_EXCEEDED', 'A file is larger than 2 MiB.');
export const TOTAL_LIMIT = unloadable('OSSIE_TOTAL_LIMIT_EXCEEDED', 'The model files together are larger than 8 MiB.');
export const MODEL_LIMIT = unloadable('OSSIE_MODEL_LIMIT_EXCEEDED', 'More than 64 models are bound.');
export const DEPTH_LIMIT = unloadable('OSSIE_DEPTH_LIMIT_EXCEEDED', 'A file is nested more than 32 deep.');
export const ALIAS_LIMIT = unloadable('OSSIE_ALIAS_LIMIT_EXCEEDED', 'A file has more than 32 YAML aliases.');
export const STRING_LIMIT = unloadable('OSSIE_STRING_LIMIT_EXCEEDED', 'A text is larger than 16 KiB.');
export const EXPRESSION_LIMIT = unloadable('OSSIE_EXPRESSION_LIMIT_EXCEEDED', 'An expression is larger than 4 KiB.');

export const PROVIDER_TIMEOUT = retryable('METRICFLOW_PROVIDER_TIMEOUT', 502, 'The provider did not finish in time.');
export const PROVIDER_START_FAILED = retryable('METRICFLOW_PROVIDER_START_FAILED', 502, 'The provider could not be started.');
export const PROVIDER_FAILED = failed('METRICFLOW_PROVIDER_FAILED', 502, 'The provider exited with a failure.');
export const PROVIDER_FLOODED = failed('METRICFLOW_PROVIDER_OUTPUT_LIMIT_EXCEEDED', 502, 'The provider wrote too much.');
export const RESPONSE_INVALID = failed('METRICFLOW_PROVIDER_RESPONSE_INVALID', 502, "The provider's answer is malformed.");
export const PROTOCOL_MISMATCH = failed('METRICFLOW_PROVIDER_PROTOCOL_MISMATCH', 502, 'The answer is not to this request.');
export const REQUEST_FAILED = failed('METRICFLOW_PROVIDER_REQUEST_FAILED', 502, 'The provider refused, with no code of its own.');
export const COMPILED_SQL_INVALID = failed('METRICFLOW_COMPILED_SQL_INVALID', 502, 'The provider gave no SQL.');
