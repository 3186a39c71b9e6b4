// `cmd:PROGRAM ARGS`: a lock in any language, behind a generated module that talks to it.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type LockUnderTest, type Sources, UNKNOWN } from '../run/lock-under-test.ts';
import { LoadFailed } from '../run/pool.ts';
import { compiled } from '../support/package.ts';
import { COMMAND_PREFIX, splitWords } from './command-line.ts';
import { saveModule } from './compile.ts';
import { inspectModule } from './inspect.ts';

const SCRIPT = /\.(sh|bash|py|rb|pl|php|lua|tcl)$/;

function isFileWith(access: number, path: string): boolean {
  try {
    accessSync(path, access);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function isExecutable(path: string): boolean {
  return isFileWith(constants.X_OK, path);
}

/** Returns its path. */
function findProgram(program: string): string {
  if (program === '') throw new LoadFailed('it names no program; the form is cmd:PROGRAM ARGS');
  const folders = program.includes('/') ? ['.'] : (process.env.PATH ?? '').split(delimiter);
  const found = folders.map((folder) => resolve(folder, program)).find(isExecutable);
  if (found) return found;
  if (!existsSync(program)) throw new LoadFailed(`there is no program "${program}"`);
  if (isExecutable(program)) throw new LoadFailed(`"${program}" is not on the PATH; write ./${program}`);
  throw new LoadFailed(`"${program}" is not executable; put its interpreter first, or use chmod +x`);
}

function listSources(program: string, args: readonly string[], text: string): Sources {
  const named = args.filter((word) => isFileWith(constants.R_OK, word));
  // Node is a hundred megabytes, and is not the lock.
  const own = /node(\.exe)?$/.test(program) ? [] : [program];
  const module = named.find((file) => /\.[cm]?[jt]s$/.test(file));
  return { module, files: [...own, ...named.filter((file) => SCRIPT.test(file))], data: named, text };
}

export async function resolveCommand(spec: string): Promise<Omit<LockUnderTest, 'options'>> {
  const command = spec.replace(COMMAND_PREFIX, '').trim();
  const argv = splitWords(command);
  const sources = listSources(findProgram(argv[0] ?? ''), argv.slice(1), command);
  const { stringify } = JSON;
  const bridge = pathToFileURL(compiled('harness/worker/program/program-lock.js')).href;
  let module = saveModule(
    'command.mjs',
    `import { startProgramLock } from ${stringify(bridge)};
    export default await startProgramLock(${stringify({ argv, cwd: process.cwd() })}, ${stringify(`cmd:${command}`)});`,
  );
  const { description: failure, ...info } = await inspectModule(module);
  if (failure !== undefined) {
    // Every trial is an error with this reason. Finding it out again in each worker could take minutes.
    const lock = `{ name: ${stringify(info.name)}, async tryAcquire() { throw new Error(${stringify(failure)}); } }`;
    module = saveModule('failed-command.cjs', `module.exports = ${lock};`);
  }
  const description = `The program ${command}`;
  return {
    spec,
    module,
    sources,
    info: { ...info, description },
    known: UNKNOWN,
    external: failure === undefined,
  };
}
