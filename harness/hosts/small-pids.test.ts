import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { MAIN, readCsv, tempDir } from '../testing/cli.ts';
import { CONTAINER, lacksContainers } from '../testing/requires.ts';

const SEARCH = 'explore --locks mkdir --procs 2 --crashes 0 --pauses 0 --from free --budget 4m'.split(' ');

async function searchAfter(forks) {
  const out = join(tempDir(), 'run');
  const script = `for n in $(seq ${forks}); do (:); done; "$@"`;
  await execa('unshare', [...CONTAINER, 'sh', '-c', script, 'sh', process.execPath, MAIN, ...SEARCH, '--out', out]);
  return readCsv(out, 'explore.csv').map(({ verdict, states }) => ({ verdict, states }));
}

describe.skipIf(lacksContainers())('in a new container', () => {
  test('the search of a lock that names files by pid is no larger than elsewhere', async () => {
    const elsewhere = await searchAfter(2000);
    expect(elsewhere).toMatchObject([{ verdict: 'exhausted' }]);
    expect(await searchAfter(1)).toEqual(elsewhere);
  });
});
