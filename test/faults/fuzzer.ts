// Gives the readers of untrusted text long, repetitive inputs. fuzz.test.ts runs it under a cap on time and memory.
import * as fc from 'fast-check';
import { readdirSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { SluiceError } from '../../src/errors/sluice-error';
import { findProblems } from '../../src/plan/findings/find';
import { readPlan } from '../../src/plan/read';
import { DEFAULT_DIALECTS } from '../../src/sql/dialects';
import { withoutSecrets } from '../../src/sql/secrets';
import { splitStatements } from '../../src/sql/split';
import { checkWrite } from '../../src/sql/writes/check-write';
import { digest } from '../../src/tools/query/plans/digest';

const CHARACTERS = 200_000;
const MARKS = [...' \t\n\r\'"`\\()[]{},.:;=|+-*/#$%?@<>1aAé', '--', '/*', '*/', '$$', '->', '  '];
const WORDS = ['SELECT ', ' FROM ', 'WITH a AS ', ' UNION ', ' JOIN ', ' AND ', ' LIMIT ', 'f(', '%(a)s', 'password', '://'];
const FIXTURES = join(__dirname, '../plan/fixtures');
const PLANS = readdirSync(FIXTURES).map((name) => readFileSync(join(FIXTURES, name), 'utf8'));

/** A valid text in which a few marks, or a stretch of the text itself, are repeated at length. */
const swollen = (texts, pieces) =>
  fc
    .record({
      text: fc.constantFrom(...texts),
      place: fc.noBias(fc.nat(999)),
      part: fc.oneof(
        fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 3 }),
        fc.noBias(fc.integer({ min: 1, max: 200 })),
      ),
    })
    .map(({ text, place, part }) => {
      const at = Math.floor((text.length * place) / 1000);
      return [text.slice(0, at), Array.isArray(part) ? part.join('') : text.slice(at, at + part), text.slice(at)];
    });

async function readerOf(subject) {
  if (subject === 'plans') {
    return [swollen(PLANS, MARKS), (text) => readPlan(text).then((plan) => digest(plan, findProblems(plan)))];
  }
  const dialect = await DEFAULT_DIALECTS[subject]();
  const texts =
    subject === 'redis'
      ? ['HGET "a key" \'a field\'', 'XREAD COUNT 1 STREAMS a 0']
      : ["SELECT a, f(b) FROM t /* c */ WHERE d IN ('e', 1.5) LIMIT 1", 'UPDATE t SET a = (SELECT 1) WHERE b = 2'];
  const read = (text) => {
    splitStatements(withoutSecrets(text), { engine: subject });
    return text.startsWith('UPDATE') ? checkWrite(dialect, text, {}) : dialect.check(text, { rowLimit: 10 });
  };
  return [swollen(texts, [...MARKS, ...WORDS]), read];
}

async function main([subject, runs, seed]) {
  const [inputs, read] = await readerOf(subject);
  for (const [before, part, after] of await fc.sample(inputs, { seed: Number(seed), numRuns: Number(runs) })) {
    // If a cap ends the process, the last line is the input that did it.
    writeSync(1, `${JSON.stringify([before.slice(-60), part])}\n`);
    try {
      await read(before + part.repeat(CHARACTERS / part.length) + after);
    } catch (error) {
      if (!(error instanceof SluiceError)) throw error;
    }
  }
}

main(process.argv.slice(2));
