import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { compiled } from '../support/package.ts';
import { MAIN, readCsv, tempDir, writeTemp } from '../testing/cli.ts';
import { CONTAINER, lacksContainers } from '../testing/requires.ts';

/** Correct with one rival. The program is its worker's child, so killing the worker orphans it. */
const PID_FILE = `echo 'lockrace 1 name=pid-file'
while read -r verb _ _ path; do
  if [ "$verb" = release ]; then rm "$held"; echo released; continue; fi
  if [ -L "$path" ] && ! kill -0 "$(readlink "$path")" 2>/dev/null; then rm "$path"; fi
  if ln -s $$ "$path" 2>/dev/null; then held=$path; echo held; else echo busy; fi
done`;
const NEVER_REAPS = "require('child_process').spawnSync(process.execPath, process.argv.slice(1))";

describe.skipIf(lacksContainers())('in a container', () => {
  test.each([
    ['is lockrace', []],
    ['never reaps', ['-e', NEVER_REAPS]],
  ])('a pid-file lock recovers although pid 1 %s', async (_, init) => {
    const out = join(tempDir(), 'run');
    const lock = `cmd:sh ${writeTemp('lock.sh', PID_FILE)}`;
    const args = ['--exp', 'kill', '--procs', '2', '--trials', '2', '--locks', lock, '--out', out];
    await execa('unshare', [...CONTAINER, process.execPath, ...init, MAIN, ...args]);
    expect(readCsv(out, 'trials.csv').map(({ verdict }) => verdict)).toEqual(['ok', 'ok']);
  });

  test('the API, which reaps nothing, does not call it wedged', async () => {
    const out = join(tempDir(), 'run');
    const locks = `cmd:sh ${writeTemp('lock.sh', PID_FILE)}`;
    const options = JSON.stringify({ exp: 'kill', procs: 2, trials: 1, wedgeAfter: '300ms', locks, out });
    const script = writeTemp('run.mjs', `await (await import('${compiled('harness/index.js')}')).run(${options});`);
    await execa('unshare', [...CONTAINER, process.execPath, script]);
    expect(readCsv(out, 'trials.csv')).toMatchObject([
      { verdict: 'inconclusive', detail: expect.stringContaining('reaped') },
    ]);
  });
});
