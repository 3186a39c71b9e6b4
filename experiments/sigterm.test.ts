// Locks that tidy up after SIGTERM in their own way.
import { expect, test } from 'vitest';
import { distinct, run, writeLock, writeTemp } from '../harness/testing/cli.ts';

const verdictsOf = async (args, lock) => distinct((await run(`${args} --procs 2 --locks`, [lock])).trials, 'verdict');
const behindWrapper = (script) => writeTemp('wrapper.sh', `bash ${writeTemp('inner.sh', script)} "$@"; exit`);

test.each([0, 1, 143])('a module whose own handler exits with status %i is ok', async (status) => {
  const lock = writeLock(
    'async tryAcquire({ path }) { const hold = excl(path); mine = hold; return hold; }',
    `let mine; process.on('exit', () => mine?.release()).on('SIGTERM', () => process.exit(${status}));`,
  );
  expect(await verdictsOf('--exp term --trials 1', lock)).toEqual(['ok']);
});

test('a handler that is in the middle of a release of its own may finish it', async () => {
  const lock = writeLock(
    'async tryAcquire({ path }) { const hold = excl(path); mine = hold; return hold && { release }; }',
    `let mine;
    async function release() { const hold = mine; mine = null; if (hold) await new Promise((go) => setTimeout(go, 100)).then(hold.release); }
    process.on('SIGTERM', () => release().then(() => process.exit(143)));`,
  );
  expect(await verdictsOf('--exp term --trials 1', lock)).toEqual(['ok']);
});

test('a command behind a wrapper gets the time to free its lock', async () => {
  const wrapper = behindWrapper(`mkdir "$1" || exit 1; trap 'sleep 0.4; rmdir "$1"' EXIT; trap 'exit 143' TERM; "$2"`);
  expect(await verdictsOf('--exp term --trials 1', `exec:sh ${wrapper} {lock} {hold}`)).toEqual(['ok']);
});

test('so does a program', async () => {
  const wrapper = behindWrapper(`trap 'sleep 0.4; rmdir "$mine"; exit' TERM; echo lockrace 1
    while read -r verb _ _ path; do
      if [ "$verb" != try ]; then rmdir "$mine"; echo released
      elif mkdir "$path"; then mine=$path; echo held; else echo busy; fi
    done`);
  expect(await verdictsOf('--exp term --trials 1', `cmd:sh ${wrapper}`)).toEqual(['ok']);
});

test("and a loser gets the time to remove its holder's", async () => {
  const wrapper = behindWrapper(
    `trap 'sleep 0.3; rmdir "$1"; exit' TERM; until mkdir "$1"; do sleep 0.05; done; "$2"; rmdir "$1"`,
  );
  expect(await verdictsOf('--exp term-loser --trials 1', `exec:sh ${wrapper} {lock} {hold}`)).toEqual(['multi-leader']);
});
