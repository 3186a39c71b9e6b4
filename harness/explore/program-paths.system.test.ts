// Under the tracer too, two calls that touch the same thing under different names must not pass for independent.
import { describe, expect, test } from 'vitest';
import { lacksTracer, shellLock } from '../testing/programs.ts';
import { find, search } from '../testing/small-searches.ts';

describe.skipIf(lacksTracer())('damage is found that needs', () => {
  // The first to come does the one part, and the second the other.
  test.each([
    [
      'a working folder that is renamed',
      'mv -T open shut; if [ -e shut/reader ]; then mv -T shut open; else rmdir shut && mkdir open; fi',
      'cd open && true >reader',
      'test -d {dir}/open',
      'rename',
    ],
    [
      'the name of an open file',
      'mv open old',
      'exec 9<open; mkdir busy; [ "$(readlink /proc/$$/fd/9)" = "$dir/open" ] || mkdir "$dir/moved"',
      'test ! -e {dir}/moved',
      'readlink',
    ],
    [
      'the name of the working folder',
      'mv open old',
      'cd open && mkdir "$dir/busy" && { [ "$(pwd -P)" = "$dir/open" ] || mkdir "$dir/moved"; }',
      'test ! -e {dir}/moved',
      'getcwd',
    ],
  ])('%s', async (_, first, second, invariant, name) => {
    const lock = shellLock(`cd "$dir"; if mkdir first; then ${first}; else ${second}; fi; exit 0`).replace(
      ' {hold}',
      '',
    );
    const { trace } = await find('damaged', lock, { setup: 'mkdir {dir}/open', invariant });
    expect(trace.steps).toContainEqual(expect.objectContaining({ name }));
  });
});

test.skipIf(lacksTracer())('a loop that has an end, on the way to the lock, is no endless wait', async () => {
  const lock = shellLock(
    'exec 9>>"$lock"; flock -n 9 || exit; for n in $(seq 40); do echo >>"$dir/plan"; done; "$hold"',
  );
  expect((await search(lock)).verdicts).toEqual(['exhausted']);
});
