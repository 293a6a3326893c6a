import { installAndBuild, run } from './dependencies.mjs';

installAndBuild();
run('npm', 'run', 'vsix', '--', '--out', 'sluice.vsix');
