import { DOMAINS, findDomain } from '../../tools/domains';
import { survey } from '../../tools/manifest';
import { inputSchemaOf } from '../../tools/schemas';
import { callerOf, connectionNamed, PERSON } from './state';

export const capabilityMethods = {
  domains: () => DOMAINS.map(({ name, title, icon, writes }) => ({ name, title, icon, writes })),

  async survey({ connection, domain }: { connection: string; domain: string }) {
    const { children } = await survey(findDomain(domain)!, connectionNamed(connection), callerOf(PERSON), 'current');
    return children.map(([child, availability]) => {
      const { name, title, description } = child;
      return { connection, domain, child: { name, title, description, schema: inputSchemaOf(child) }, availability };
    });
  },

  forgetProbes: (connection: string) => connectionNamed(connection).snapshot.expire(),

  /** What is wrong with one of a child's arguments, if anything. */
  argumentProblem({ domain, child, args, name }: { domain: string; child: string; args: object; name: string }) {
    const { input } = findDomain(domain)!.children.find((candidate) => candidate.name === child)!;
    return input.safeParse(args).error?.issues.find((issue) => issue.path[0] === name)?.message;
  },
};
