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
