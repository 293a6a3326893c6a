import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { adviceOf } from '../errors/sluice-error';
import { withoutSecrets } from '../sql/secrets';
import { addCallCommand } from './call';
import { addCheckCommand } from './check';
import { addPlanCommand } from './plan';
import { addServeCommand } from './serve';
import { addTokenCommand } from './token';

/** 1 means a refusal or a failed call. 2 means that the command itself could not be carried out. */
const USAGE_ERROR = 2;

const program = new Command('sluice').description('Guarded database access for agents.').version(version).exitOverride();
// A usage error quotes its argument, which may be a URL, and hosts keep a server's errors in their logs.
program.configureOutput({ outputError: (text, write) => write(withoutSecrets(text)) });
for (const add of [addServeCommand, addTokenCommand, addCallCommand, addCheckCommand, addPlanCommand]) add(program);

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', () => {});

program
  .parseAsync()
  .catch((error) => {
    if (!(error instanceof CommanderError)) console.error(`sluice: ${withoutSecrets(adviceOf(error))}`);
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : USAGE_ERROR;
  })
  // A connection attempt that nobody waits for any more must not keep the process alive.
  .finally(() => process.stdout.write('', () => process.exit()));
