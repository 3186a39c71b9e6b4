// Programs that wait for the lock, and count their tries or give up.
import { describe, expect, test } from 'vitest';
import { writeLock, writeTemp } from '../testing/cli.ts';
import { COUNTER, lacksTracer, shellLock } from '../testing/programs.ts';
import { find, search } from '../testing/small-searches.ts';

const speaking = (acquire) =>
  `cmd:sh ${writeTemp(
    'lock.sh',
    `echo 'lockrace 1 waits=true'
    while read -r verb lease id path; do case $verb in
      acquire) exec 9>>"$path"; ${acquire};;
      release) exec 9>&-; echo released;;
    esac; done`,
  )}`;

/** Its child process sends the search to the tracer. */
const spawning = (giveUp) =>
  writeLock(`async acquire({ path }) {
    const [fs, { spawnSync }] = await Promise.all([import('node:fs'), import('node:child_process')]);
    const fd = fs.openSync(path, 'a');
    if (spawnSync('flock', ['-w', '0.2', '3'], { stdio: ['ignore', 'ignore', 'ignore', fd] }).status === 0)
      return { release: () => fs.closeSync(fd) };
    fs.closeSync(fd);
    ${giveUp};
  }`);

describe.skipIf(lacksTracer())('under the tracer', () => {
  test.each([
    ['a kernel lock', 'flock -w 1 9 && echo held || echo "error timed out"'],
    ['its tries', 'r="error gave up"; for n in 1 2 3 4; do flock -n 9 && r=held && break; sleep 0.01; done; echo $r'],
  ])('a program that reports the time limit of %s has been refused', async (_, acquire) => {
    const { rows } = await search(speaking(acquire));
    expect(rows).toMatchObject([{ verdict: 'exhausted', detail: expect.stringContaining('a wait that it gives up') }]);
  });

  test.each([
    ['in other words', 'flock -w 1 9 && echo held || echo "error no such table"'],
    [
      'that describes another system error',
      'flock -w 1 9 && echo held || echo "error could not lock: Permission denied"',
    ],
    ['from a slip', `flock -w 1 9 && echo held || echo "error NameError: name 'timeout' is not defined"`],
    ['without having waited', 'flock -n 9 && echo held || echo "error timed out"'],
    [
      'of a refusal that it did not expect',
      'sleep 0.1; while [ -e "$path.d" ]; do sleep 0.1; done; mkdir "$path.d" && flock 9 && rmdir "$path.d" && echo held || echo "error could not lock: File exists"',
    ],
  ])('an error %s stays one', async (_, acquire) => {
    expect((await search(speaking(acquire))).verdicts).toEqual(['error']);
  });

  test.each([
    ["throw new Error('no luck', { cause: Object.assign(new Error('no'), { code: 'ELOCKED' }) })", 'exhausted'],
    ["try { fs.statSync(path + '.absent'); } catch (cause) { throw new Error('failed to lock', { cause }); }", 'error'],
    ['undefined.locked', 'error'],
  ])('a module that ends its wait with `%s` is %s', async (giveUp, verdict) => {
    expect((await search(spawning(giveUp), {}, 'error')).verdicts).toEqual([verdict]);
  });

  test('a script that breaks the lock after three tries is found to race', async () => {
    const lock = shellLock(`take() { ln -s $$ "$lock" && { "$hold"; rm -f "$lock"; exit 0; }; }
      for n in 1 2 3; do take; sleep 0.01; done
      pid=$(readlink "$lock") && ! kill -0 "$pid" && rm -f "$lock" && take; exit 1`);
    await find('multi-leader', lock, { from: 'dead-holder' });
  });

  test('a script that takes a file that stays empty for debris is found to race with its writer', async () => {
    const lock = shellLock(`n=0; until mkdir "$lock"; do
        if [ -e "$lock/pid" ] && [ ! -s "$lock/pid" ]; then n=$((n + 1)); else n=0; fi
        if [ $n -ge 3 ]; then rm -rf "$lock"; n=0; else sleep 0.01; fi
      done; echo $$ >"$lock/pid"; "$hold"; rm -rf "$lock"`);
    await find('multi-leader', lock);
  });

  test('a command that gives up with status 0, and does nothing, needs no more wake-ups', async () => {
    const lock = shellLock(`exec 9>>"$lock"
      for n in 1 2 3 4 5 6; do flock -n 9 && echo >>"$dir/work" && break; sleep 0.01; done; exit 0`);
    const { rows } = await search(lock.replace(' {hold}', ''), { invariant: 'test -s {dir}/work' });
    expect(rows).toMatchObject([{ keeps_exclusion: true, detail: expect.not.stringContaining('was seen to need') }]);
  });

  test('one that thereby leaves its work undone is found to do damage', async () => {
    const lock = shellLock(`exec 9>>"$lock"; for n in 1 2 3 4 5 6; do
        flock -n 9 && read -r count <"$dir/counter" && echo $((count + 1)) >"$dir/counter" && break; sleep 0.01
      done; exit 0`);
    await find('damaged', lock.replace(' {hold}', ''), COUNTER);
  });

  test("a script whose exit hook removes a holder's lock after its last try is found out", async () => {
    const lock = shellLock(`trap 'rmdir "$lock"' EXIT
      for n in 1 2 3 4 5 6; do mkdir "$lock" && { "$hold"; exit 0; }; sleep 0.01; done; exit 1`);
    await find('multi-leader', lock, { pauses: '1', 'pause-for': '1s' });
  });

  test('a command without {hold} that goes on after its last try is found to do damage', async () => {
    const lock = shellLock(`exec 9>>"$lock"; for n in 1 2 3; do flock -n 9 && break; sleep 1; done
      read -r n <"$dir/counter"; echo $((n + 1)) >"$dir/new.$$"; mv "$dir/new.$$" "$dir/counter"`);
    await find('damaged', lock.replace(' {hold}', ''), COUNTER);
  });
});
