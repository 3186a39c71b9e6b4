// `cmd:PROGRAM ARGS`: a lock in any language, behind a generated module that talks to it.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compiled } from '../../support/package.ts';
import type { LockUnderTest } from '../lock-under-test.ts';
import { LoadFailed } from '../pool.ts';
import { COMMAND_PREFIX, splitWords } from './command-line.ts';
import { saveModule } from './compile.ts';
import { inspectModule } from './inspect.ts';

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

function checkProgram(program: string): void {
  if (program === '') throw new LoadFailed('it names no program; the form is cmd:PROGRAM ARGS');
  const folders = program.includes('/') ? ['.'] : (process.env.PATH ?? '').split(delimiter);
  if (folders.some((folder) => isExecutable(resolve(folder, program)))) return;
  if (!existsSync(program)) throw new LoadFailed(`there is no program "${program}"`);
  if (isExecutable(program)) throw new LoadFailed(`"${program}" is not on the PATH; write ./${program}`);
  throw new LoadFailed(`"${program}" is not executable; put its interpreter first, or use chmod +x`);
}

export async function resolveCommand(spec: string): Promise<Omit<LockUnderTest, 'options'>> {
  const command = spec.replace(COMMAND_PREFIX, '').trim();
  const argv = splitWords(command);
  checkProgram(argv[0] ?? '');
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
  const sources = { files: argv.filter((word) => isFileWith(constants.R_OK, word)), text: command };
  return {
    spec,
    module,
    sources,
    info: { ...info, description },
    sharesWorkers: false,
    external: failure === undefined,
  };
}
