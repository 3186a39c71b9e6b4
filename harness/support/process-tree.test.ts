import { execa } from 'execa';
import { expect, test } from 'vitest';
import { tempDir, writeTemp } from '../testing/cli.ts';
import { compiled } from './package.ts';
import { canListChildren } from './process-tree.ts';

/** It keeps moving to a new session and a new parent, 2,000 times at most, and speaks if it outlives its kill. */
const FUGITIVE = `[ -e "$1" ] && { echo survived; exit; }; [ "$2" -lt 2000 ] && setsid sh "$0" "$1" $(($2 + 1)) &`;

const KILLER = `
  import { spawn } from 'node:child_process';
  import { writeFileSync } from 'node:fs';
  import { setTimeout as sleep } from 'node:timers/promises';
  import { adoptOrphans } from ${JSON.stringify(compiled('harness/support/orphans.js'))};
  import * as tree from ${JSON.stringify(compiled('harness/support/process-tree.js'))};
  const [fugitive, dir] = process.argv.slice(1);
  adoptOrphans();
  for (let round = 0; round < 50; round++) {
    for (let one = 0; one < 6; one++) spawn('sh', [fugitive, dir + '/' + round, '0'], { stdio: 'inherit', detached: true });
    await sleep(5 + (round % 7));
    tree.killOtherGroups();
    writeFileSync(dir + '/' + round, '');
  }`;

test.skipIf(!canListChildren())(
  'a descendant does not escape by leaving its group just as that is killed',
  async () => {
    // It ends only when all who share the pipe have.
    const { stdout } = await execa('node', [
      '--input-type=module',
      '-e',
      KILLER,
      writeTemp('hop.sh', FUGITIVE),
      tempDir(),
    ]);
    expect(stdout).toBe('');
  },
);
