// Adapts a lock that is held for as long as a callback runs: the callback waits until lockrace releases.
import { mkdir, rmdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

// Stands in for your library.
async function withLock(path, work) {
  for (;;) {
    try {
      await mkdir(path);
      break;
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
      await sleep(20);
    }
  }
  try {
    return await work();
  } finally {
    await rmdir(path);
  }
}

/** @type {import('lockrace').Lock} */
export default {
  name: 'scoped-lock',

  acquire: ({ path }) =>
    new Promise((acquired, failed) => {
      const finished = withLock(path, () => {
        return new Promise((leave) => {
          acquired({
            async release() {
              leave();
              await finished;
            },
          });
        });
      });
      finished.catch(failed);
    }),
};
