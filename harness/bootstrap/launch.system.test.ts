import { cpSync, readFileSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { packageRoot } from '../support/package.ts';
import { tempDir } from '../testing/cli.ts';

test('builds on first use, not again, and after an edit even if its time is unchanged', async () => {
  const cwd = tempDir();
  for (const name of ['harness', 'locks', 'experiments', 'package.json', 'package-lock.json', 'tsconfig.json']) {
    cpSync(join(packageRoot, name), join(cwd, name), { recursive: true });
  }
  symlinkSync(join(packageRoot, 'node_modules'), join(cwd, 'node_modules'));
  const list = () => execa('npm', ['run', '--silent', 'exp', '--', 'list'], { cwd });

  expect((await list()).stderr).toContain('compiling');
  expect((await list()).stderr).not.toContain('compiling');

  const lock = join(cwd, 'locks/stat-then-create.ts');
  const { atime, mtime } = statSync(lock);
  writeFileSync(lock, readFileSync(lock, 'utf8').replace('The naive lock', 'The NAIVE lock'));
  utimesSync(lock, atime, mtime);
  expect((await list()).stdout).toContain('The NAIVE lock');
});
