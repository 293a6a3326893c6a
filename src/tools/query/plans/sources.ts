import type { EngineName } from '../../../engines/session';
import type { Subject } from '../../../plan/findings/finding';
import type { Plan } from '../../../plan/model';
import type { Requirements } from '../../../runtime/capabilities/availability';
import type { QueryRequest } from '../../../runtime/database';
import type { Sql } from '../../../sql/template';
import type { Context } from '../../child';
import type { SlowQuery } from '../slow-queries/shape';
import { dorisPlans } from './doris-source';
import type { ProfileRequest } from './examine';
import { mariadbPlans, mysqlPlans } from './mysql-source';
import { postgresPlans } from './postgres-source';

export type Level = 'normal' | 'verbose' | 'costs';

/** A plan or profile as its server prints it. */
export interface PlanText {
  text: string;
  queryId?: string;
  /** What the server recorded of the query when it ran. */
  record?: SlowQuery;
  /** The level that was used, where it is not the one that was asked for. */
  level?: Level;
  /** Adds to the parsed plan what its text leaves out. */
  complete?(plan: Plan, factsOf: Subject['factsOf']): Promise<void>;
}

type Needs = Partial<Omit<Requirements, 'engines'>>;

/** How an engine's plans are obtained. Parsing, findings and every child's answer follow from it. */
export interface PlanSource {
  readonly engines: readonly EngineName[];
  /** The versions and probes that each kind of work needs. `diagnose` defaults to `profile`. */
  readonly needs?: { explain?: Needs; profile?: Needs; diagnose?: Needs };
  /** Must not run the statement. */
  explain(request: QueryRequest, level: Level, context: Context): Promise<PlanText>;
  profile(request: QueryRequest, context: Context): Promise<PlanText>;
  /** The profile of an earlier query, on an engine that keeps them. */
  profileById?(queryId: string, context: Context): Promise<PlanText>;
  /** For an engine that can still say something when it has no profile. */
  diagnose?(request: ProfileRequest, context: Context): Promise<PlanText>;
  /** One row that says how busy the server is. */
  readonly load?: Sql;
}

const SOURCES: readonly PlanSource[] = [postgresPlans, mysqlPlans, mariadbPlans, dorisPlans];

/** A child's variants: one for each source, with what that source needs for this work. */
export function variantsFor<Arguments, Data>(
  work: 'explain' | 'profile' | 'diagnose',
  name: string,
  run: (args: Arguments, context: Context, source: PlanSource) => Promise<Data>,
) {
  return SOURCES.map((source) => ({
    name,
    engines: source.engines,
    ...(source.needs?.[work] ?? (work === 'diagnose' ? source.needs?.profile : undefined)),
    run: (args: Arguments, context: Context) => run(args, context, source),
  }));
}

export const sourceFor = (engine: EngineName) => SOURCES.find((source) => source.engines.includes(engine));
