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

describe.skipIf(lacksTracer())('a program in the folder', () => {
  const upgrade = (how) =>
    shellLock(`"$dir/app" || mkdir "$dir/outage"; exec 9>>"$lock"; flock 9; cd "$dir"; ${how}`).replace(' {hold}', '');
  const flags = {
    setup: `sh -c 'cp /bin/true "$0/app"; cp /bin/true "$0/v2"' {dir}`,
    invariant: 'test ! -e {dir}/outage',
  };

  test('is found missing in the middle of its upgrade', async () => {
    const { trace } = await find('damaged', upgrade('rm app; ln v2 app'), flags);
    expect(trace.steps).toContainEqual(expect.objectContaining({ name: 'exec', path: 'app', result: 'ENOENT' }));
  });

  test('is not, if a rename puts it in place', async () => {
    const { rows } = await search(upgrade('ln -f v2 new; mv -f new app; true'), flags);
    expect(rows).toMatchObject([{ keeps_exclusion: true, detail: expect.not.stringContaining('different things') }]);
  });
});

test.skipIf(lacksTracer()).each(['"$dir/current', '"$dir/./current'])(
  'a link of --setup that is swapped, on the way to %s, is followed where it then leads',
  async (start) => {
    const text = `cd "$dir"; if mkdir first; then [ -e ${start}/busy" ] && mkdir seen
      else mv -T next current; mkdir green/busy; rmdir green/busy; fi; exit 0`;
    const setup = `sh -c 'cd "$0"; mkdir blue green; ln -s blue current; ln -s green next' {dir}`;
    const lock = shellLock(text).replace(' {hold}', '');
    const { verdicts } = await search(lock, { setup, invariant: 'test -e {dir}/current', pauses: '1' });
    expect(verdicts).toEqual(['exhausted']);
  },
);

test.skipIf(lacksTracer())('a loop that has an end, on the way to the lock, is no endless wait', async () => {
  const lock = shellLock(
    'exec 9>>"$lock"; flock -n 9 || exit; for n in $(seq 40); do echo >>"$dir/plan"; done; "$hold"',
  );
  expect((await search(lock)).verdicts).toEqual(['exhausted']);
});
