import type { ConnectionSource } from '../../runtime/connections/settings';
import { Runtime } from '../../runtime/runtime';
import type { Connections, Identity } from '../auth/identity';

/** Longer than a stored answer lives, and than a write waits for approval. */
const IDLE_MS = 15 * 60_000;

/** A runtime for each identity, and with it pools, snapshots, a schema index and stored answers that no other can reach. */
export class Tenants {
  private readonly tenants = new Map<string, { runtime: Runtime; idle: NodeJS.Timeout }>();

  constructor(
    private readonly source: ConnectionSource,
    private readonly home: string,
  ) {}

  runtimeOf(identity: Identity): Runtime {
    const key = JSON.stringify([identity.name, identity.route]);
    let tenant = this.tenants.get(key);
    if (!tenant) {
      const runtime = new Runtime(this.sourceOf(identity), { home: this.home });
      const idle = setTimeout(() => this.tenants.delete(key) && void runtime.close(), IDLE_MS).unref();
      this.tenants.set(key, (tenant = { runtime, idle }));
    }
    tenant.idle.refresh();
    return tenant.runtime;
  }

  async close(): Promise<void> {
    await Promise.all([...this.tenants.values()].map(({ runtime }) => runtime.close()));
  }

  private sourceOf(identity: Identity): ConnectionSource {
    let last: { all: Connections; own: Connections } | undefined;
    return {
      current: () => {
        const all = this.source.current();
        if (all !== last?.all) last = { all, own: identity.connections(all) };
        return last.own;
      },
    };
  }
}
