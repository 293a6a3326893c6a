import { findProgram, installProgram, PROGRAMS } from './programs';

const names = Object.keys(PROGRAMS);
names.forEach(installProgram);
const missing = names.filter((name) => !findProgram(name)).map((name) => PROGRAMS[name].file);
if (missing.length > 0) {
  const required = process.env.CI === 'true';
  console.error(`Not found: ${missing.join(', ')}. ${required ? 'CI needs them all.' : 'Their tests are skipped.'}`);
  if (required) process.exit(1);
}
