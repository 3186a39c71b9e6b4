// Searches, within narrow bounds, of locks that a test writes in a few lines.
import { writeLock } from './cli.ts';
import { explore } from './exploring.ts';

const BRISK = { procs: '2', crashes: '0', pauses: '0', from: 'free', 'wedge-after': '60ms', watch: '10ms' };
export const PRELUDE = `
  import crypto from 'node:crypto';
  import os from 'node:os';
  import { once } from 'node:events';
  import { setTimeout as sleep } from 'node:timers/promises';
  const tries = (call) => { try { call(); return true; } catch { return false; } };
  const folder = (path) => tries(() => fs.mkdirSync(path)) ? { release: () => void tries(() => fs.rmdirSync(path)) } : null;`;

export const search = (members: string, flags = {}, prelude = '', ...until: string[]) =>
  explore({ locks: writeLock(members, PRELUDE + prelude), ...BRISK, ...flags }, ...until);
export const findRace = async (members: string, flags = {}, prelude = '') =>
  (await search(members, flags, prelude, 'multi-leader')).find('multi-leader');

/** A sound waiter that reads a clock, and clears a dead holder only at its wake-up number `wake`. Only one may clear each. */
export const clearingLate = (wake: number): string => `async acquire({ path }) {
  for (let wakes = 0; ; wakes++, await new Promise((go) => setTimeout(go, 1))) {
    try { fs.symlinkSync(String(process.pid), path); return { release: () => fs.unlinkSync(path) }; } catch {}
    if (wakes === ${wake} && Date.now() > 0) try {
      const owner = fs.readlinkSync(path);
      try { process.kill(Number(owner), 0); } catch { fs.mkdirSync(path + '.after.' + owner); fs.unlinkSync(path); }
    } catch {}
  }
}`;
