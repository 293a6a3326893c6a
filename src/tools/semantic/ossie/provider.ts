import { SQL_ENGINES } from '../../../engines/session';
import { SluiceError } from '../../../errors/sluice-error';
import type { Probe } from '../../../runtime/capabilities/probe';
import type { Database } from '../../../runtime/database';

export const hasModels = ({ connection: { settings } }: Database) =>
  settings.semantic !== undefined || /^sample:/i.test(settings.url);

const OSSIE: Probe = {
  id: 'ossie_provider',
  provider: true,
  async run(database) {
    if (!hasModels(database)) {
      const remedy = 'Set "semantic": {"bindings": "/absolute/path/bindings.yaml"} on the connection.';
      return { status: 'misconfigured', reason_code: 'PROVIDER_NOT_CONFIGURED', remedy };
    }
    const { loadRegistry } = await import('./registry');
    const { models, broken } = await loadRegistry(database.connection).catch((error: unknown) => {
      if (!(error instanceof SluiceError)) throw error;
      return { models: [], broken: new Map([['', error]]) };
    });
    const [first] = broken.values();
    if (!first) return undefined;
    const remedy = 'Correct the file. It is read again on the next call.';
    const limitation = first.message + (broken.size > 1 ? ` (${broken.size} models are broken.)` : '');
    return { status: models.length > 0 ? 'degraded' : 'misconfigured', reason_code: first.reason.name, limitation, remedy };
  },
};

/** One broken model leaves the others callable. */
export const ON_OSSIE = { engines: SQL_ENGINES, probes: [OSSIE], callableWhenDegraded: true };
