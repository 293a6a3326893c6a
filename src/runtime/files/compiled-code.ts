import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedDataVersionTag } from 'node:v8';
import { Script } from 'node:vm';

/** Set by the build. V8 would take code that was compiled from any other text of the same length. */
declare const BUILD_ID: string;

/** Beside the code, so that whoever can change the one could already change the other. */
const FOLDER = join(__dirname, 'compiled');
export const WARM_AFTER_MS = 2000;

const loaded = new Map<string, { exports: unknown }>();

/**
 * `require` for the files of `dist`, which keeps what V8 has compiled of each for the next start. Node's own compile cache is
 * made before a file has run, so it lacks nearly every function, and it is lost when a host kills its server.
 */
export function requireCompiled(name: string): unknown {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  if (!name.startsWith('./')) return require(name);
  if (loaded.has(name)) return loaded.get(name)!.exports;

  const filename = join(__dirname, name);
  const cachedData = keptCodeOf(name);
  const source = `(function (module, exports, require, __filename, __dirname) {${readFileSync(filename, 'utf8')}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) keepOnceWarm(script, name);

  const module = { exports: {} };
  loaded.set(name, module);
  script.runInThisContext()(module, module.exports, requireCompiled, filename, __dirname);
  return module.exports;
}

/** The tag covers V8's version and its flags. Serving runs much that the other commands do not. */
const keptPathOf = (name: string) =>
  join(FOLDER, `${name}-${BUILD_ID}-${cachedDataVersionTag()}${process.argv[2] === 'serve' ? '-serve' : ''}`);

function keptCodeOf(name: string): Buffer | undefined {
  try {
    return readFileSync(keptPathOf(name));
  } catch {
    // There is none yet, or another user kept it and lets nobody read it.
    return undefined;
  }
}

function keepOnceWarm(script: Script, name: string): void {
  const timer = setTimeout(keep, WARM_AFTER_MS).unref();
  process.once('exit', keep);

  function keep(): void {
    clearTimeout(timer);
    process.off('exit', keep);
    const path = keptPathOf(name);
    try {
      mkdirSync(FOLDER, { recursive: true });
      writeFileSync(`${path}.${process.pid}`, script.createCachedData(), { flush: true });
      renameSync(`${path}.${process.pid}`, path);
    } catch {
      // A folder that cannot be written only makes each start slower.
    }
  }
}
