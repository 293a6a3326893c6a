import { Option, type Command } from 'commander';
import { readFile } from 'node:fs/promises';
import { messageOf } from '../errors/sluice-error';
import { DEFAULT_DIALECTS } from '../sql/dialects';
import { escapeText } from '../tools/text/escape';

export function addCheckCommand(program: Command): void {
  program
    .command('check')
    .description('say whether each file is one harmless read, with no server')
    .addOption(new Option('--engine <engine>', 'whose rules apply').choices(Object.keys(DEFAULT_DIALECTS)).makeOptionMandatory())
    .argument('<file...>')
    .action(check);
}

async function check(files: string[], { engine }: { engine: string }): Promise<void> {
  const dialect = await DEFAULT_DIALECTS[engine]!();
  for (const file of files) {
    try {
      dialect.check(await readFile(file, 'utf8'), { unbound: true });
      process.stdout.write(`allow ${file}\n`);
    } catch (error) {
      process.stdout.write(`refuse ${file}: ${escapeText(messageOf(error))}\n`);
      process.exitCode = 1;
    }
  }
}
