import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import semver from 'semver';
import { expect, test } from 'vitest';
import { packageRoot } from '../support/package.ts';
import { MAIN, writeTemp } from '../testing/cli.ts';
import { admits } from './node-version.mjs';

const read = (file) => JSON.parse(readFileSync(join(packageRoot, file), 'utf8'));
const range = read('package.json').engines.node;
const { '': own, ...dependencies } = read('package-lock.json').packages;

test('every Node that we admit, every runtime dependency admits', () => {
  const ranges = Object.entries(dependencies).flatMap(([path, { dev, engines }]) =>
    !dev && engines?.node ? [[path, engines.node]] : [],
  );
  expect(ranges.map(([path]) => path)).toContain('node_modules/yargs');
  expect(ranges.filter(([, theirs]) => !semver.subset(range, theirs))).toEqual([]);
  expect(own.engines.node).toBe(range);
});

test('the check at start-up reads the range as npm does', () => {
  const versions = Array.from({ length: 20 * 30 }, (_, n) => `${14 + (n % 20)}.${Math.floor(n / 20)}.0`);
  expect(versions.filter((version) => admits(range, version) !== semver.satisfies(version, range))).toEqual([]);
});

test.each([MAIN, join(packageRoot, 'harness/bootstrap/launch.mjs')])('%s refuses Node 21 in one line', async (file) => {
  const preload = writeTemp('old.cjs', "Object.defineProperty(process.versions, 'node', { value: '21.7.3' });");
  const { exitCode, stderr } = await execa(process.execPath, ['-r', preload, file, 'list'], { reject: false });
  expect([exitCode, stderr]).toEqual([3, `lockrace: this is Node 21.7.3, and lockrace needs ${range}`]);
});
