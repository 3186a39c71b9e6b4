// flock(2) on a file that is never removed. The kernel releases it when the holder dies.
//
// Limits: a stopped holder blocks everyone, and some network filesystems refuse it or keep it local to one client.
import type { Context, Hold, Lock } from './support/contract.ts';
import { lockOpenFile } from './support/libc.ts';

const LOCK_EX = 2;
const LOCK_NB = 4;

export default {
  name: 'flock',
  description: "The kernel's flock(2), which dies with its holder.",

  tryAcquire: (context: Context): Promise<Hold | null> =>
    lockOpenFile(context, 'flock', (libc, fd) => libc.flock(fd, LOCK_EX | LOCK_NB)),
} satisfies Lock;
