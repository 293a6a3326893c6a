import type { Command } from 'commander';
import { outputOption } from './runtime-options';

export function addPlanCommand(program: Command): void {
  program
    .command('plan')
    .description('print the findings and the main operators of a saved plan or profile')
    .argument('<file>', 'a file, or - for standard input')
    .addOption(outputOption())
    .action(printPlan);
}

async function printPlan(file: string, { output }: { output: string }): Promise<void> {
  const [{ readPlan }, { findProblems }, { digest }, { summarise }, { readPlanFile, readPlanStream }] = await Promise.all([
    import('../plan/read'),
    import('../plan/findings/find'),
    import('../tools/query/plans/digest'),
    import('../tools/query/plans/summary'),
    import('../tools/query/plans/plan-file'),
  ]);
  const plan = await readPlan(await (file === '-' ? readPlanStream(process.stdin) : readPlanFile(file)));
  const findings = findProblems(plan);
  process.stdout.write(`${output === 'json' ? JSON.stringify(summarise(plan, findings)) : digest(plan, findings)}\n`);
}
