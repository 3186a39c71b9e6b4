// The one lock module that real workers load. It runs the program in `options.program`.
import fs from 'node:fs';
import type { Context, Hold, Lock } from '../../../locks/support/contract.ts';
import { beginAcquire, beginRelease, finishPhase } from './interpreter.ts';
import type { Program } from './program.ts';
import type { FileFacts, System } from './system.ts';

const RECORD_BYTES = 128;

function attempt<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch {
    return undefined; // a program branches on failure, whatever the reason
  }
}

function succeeds(call: () => unknown): boolean {
  return attempt(() => [call()]) !== undefined;
}

function realSystem({ dir, leaseMs }: Context): System {
  let fd = -1;
  const at = (path: string): string => (path === '.' ? dir : `${dir}/${path}`);
  const factsOf = (stats: fs.Stats): FileFacts => ({
    inode: stats.ino,
    isFile: stats.isFile(),
    isEmpty: stats.size === 0,
    links: stats.nlink,
    isOld: () => Date.now() - stats.mtimeMs > leaseMs,
  });
  const readRecord = (): string => {
    const buffer = Buffer.alloc(RECORD_BYTES);
    fs.readSync(fd, buffer, 0, RECORD_BYTES, 0);
    return buffer.toString().replaceAll('\0', '').trim();
  };
  return {
    mkdir: (path) => succeeds(() => fs.mkdirSync(at(path))),
    rmdir: (path) => succeeds(() => fs.rmdirSync(at(path))),
    unlink: (path) => succeeds(() => fs.unlinkSync(at(path))),
    touch: (path) => succeeds(() => fs.utimesSync(at(path), new Date(), new Date())),
    rename: (from, to) => succeeds(() => fs.renameSync(at(from), at(to))),
    link: (from, to) => succeeds(() => fs.linkSync(at(from), at(to))),
    symlink: (target, path) => succeeds(() => fs.symlinkSync(target, at(path))),
    readlink: (path) => attempt(() => fs.readlinkSync(at(path))),
    list: (path) => attempt(() => fs.readdirSync(at(path))),
    stat: (path) => attempt(() => factsOf(fs.statSync(at(path)))),
    lstat: (path) => attempt(() => factsOf(fs.lstatSync(at(path)))),
    open: (path, flags) => succeeds(() => (fd = fs.openSync(at(path), flags))),
    fstat: () => attempt(() => factsOf(fs.fstatSync(fd))),
    write: (record) => succeeds(() => fs.writeSync(fd, record.padEnd(RECORD_BYTES))),
    read: () => attempt(readRecord),
    close: () => succeeds(() => fs.closeSync(fd)),
    isAlive: (pid) => succeeds(() => process.kill(pid, 0)),
  };
}

export default {
  name: 'generated',

  async tryAcquire(context: Context): Promise<Hold | null> {
    const program: Program = JSON.parse(context.options.program as string);
    const system = realSystem(context);
    const machine = beginAcquire(program, context.id, process.pid);
    const finish = (): void => {
      finishPhase(program, machine, system);
      if (machine.phase === 'thrown') throw new Error('the program threw');
    };
    const release = (): void => {
      beginRelease(program, machine);
      finish();
    };
    finish();
    return machine.phase === 'hold' ? { release } : null;
  },
} satisfies Lock;
