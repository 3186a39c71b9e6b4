import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { distinct, lockrace, run, tempDir, writeTemp } from '../testing/cli.ts';
import { example, outcomes } from '../testing/examples.ts';

function project(files) {
  const root = join(tempDir(), 'my project');
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return root;
}

const PACKAGES = {
  'node_modules/old/package.json': '{ "version": "7.8.9" }',
  'node_modules/old/index.js': `const fs = require('fs');
    module.exports.take = (path) => { try { fs.mkdirSync(path) } catch { return null } return { release: () => fs.rmdirSync(path) } };`,
  'node_modules/new/package.json': '{ "type": "module", "exports": { "import": "./index.js" } }',
  'node_modules/new/index.js': 'export default "mine"',
};
const LOCK = "{ name, library: 'old', tryAcquire: async ({ path }) => take(path) }";
const IMPORTS = "import { take } from 'old'; import name from 'new';";
const REQUIRES = "const { take } = require('old'); const name = 'mine';";
const TYPED = `import type { Lock } from 'lockrace'; import { existsSync } from 'node:fs'; import { Kind } from './kind.js'; ${IMPORTS}
  if (Kind.Lock !== 1 || !existsSync(new URL('./kind.ts', import.meta.url)) || !existsSync(__dirname + '/kind.ts')) throw new Error('lost');`;

test.each([
  ['lock.mjs', `${IMPORTS} export default ${LOCK}`],
  ['lock.js', `${IMPORTS} export default ${LOCK}`],
  ['lock.js', `${REQUIRES} module.exports = ${LOCK}`],
  ['lock.cjs', `${REQUIRES} exports.__esModule = true; exports.default = ${LOCK}`],
  ['lock.ts', `\uFEFF${TYPED}\r\nexport default ${LOCK} satisfies Lock`],
  ['lock.ts', `#!/usr/bin/env tsx\n${TYPED} export default await Promise.resolve<Lock>(${LOCK})`],
  ['LOCK.TS', `${TYPED} export default ${LOCK}`],
  ['lock.mts', `${TYPED} export default ${LOCK} as Lock`],
  ['lock.cts', `${REQUIRES} export = ${LOCK}`],
])('%s finds packages from its own folder (%#)', async (name, source) => {
  const root = project({ ...PACKAGES, [`src/${name}`]: source, 'src/kind.ts': 'export enum Kind { Lock = 1 }' });
  const { trials, stderr } = await run('--exp race --trials 1 --procs 2 --locks', [join(root, 'src', name)]);
  expect(trials, stderr).toMatchObject([{ lock: 'mine', lock_version: '7.8.9', verdict: 'ok' }]);
});

test.each([
  ['--locks', 'a.ts', '\nexport default { name: }', /a\.ts:2: Unexpected "}"$/],
  ['--locks', 'a.ts', 'import x from "absent"; export default x', /a\.ts:1: Could not resolve "absent"$/],
  ['--exp', 'a.mjs', 'export default { name: "x" }', /cannot use the experiment .*: it has no run\(\)$/],
  ['--exp', 'a.mjs', 'throw new Error("boom")', /cannot use the experiment .*: boom$/],
  ['--exp', 'a.cjs', 'module.exports = { name: "race", run() {} }', /two experiments are named "race"/],
])('%s %s that says %j is refused in one line', async (flag, name, source, message) => {
  const list = `${flag === '--exp' ? 'race' : 'mkdir'},${writeTemp(name, source)}`;
  const { exitCode, stderr } = await lockrace([flag, list], { cwd: tempDir() });
  expect([exitCode, stderr.split('\n')]).toEqual([2, [expect.stringMatching(message)]]);
});

test("an adapter takes the working folder's package over the one beside lockrace", async () => {
  const cwd = project({
    'node_modules/proper-lockfile/package.json': '{ "version": "0.0.1-local" }',
    'node_modules/proper-lockfile/index.js': 'exports.lock = async () => { throw new Error("the local copy") }',
  });
  const { trials } = await run('--exp race --trials 1 --procs 2 --locks proper-lockfile', [], { cwd });
  expect(trials).toMatchObject([{ lock_version: '0.0.1-local', detail: 'acquire threw: the local copy' }]);
});

test('the example locks behave as their comments say', async () => {
  const locks = [example('my-lock.mjs'), example('scoped-lock.mjs')].join();
  const { trials } = await run('--exp race,term,kill --trials 1 --procs 3 --wedge-after 300ms --locks', [locks]);
  expect([distinct(trials, 'lock'), outcomes(trials)]).toEqual([
    ['my-lock', 'scoped-lock'],
    ['kill wedged', 'race ok', 'term ok'],
  ]);
});

test("a user's experiment, in JavaScript or TypeScript, runs beside those named", async () => {
  const typed = readFileSync(example('double-crash.mjs'), 'utf8')
    .replace("'double-crash'", "'typed'")
    .replace('run(trial)', "run(trial: import('lockrace').Trial)");
  const files = [example('double-crash.mjs'), writeTemp('typed.ts', typed)];
  const { trials, history } = await run('--locks mkdir --trials 1 --procs 3 --exp', [['race', ...files].join()]);
  expect(outcomes(trials)).toEqual(['double-crash ok', 'race ok', 'typed ok']);
  expect(history(trials[2]).events.filter(({ type }) => type === 'fault')).toHaveLength(2);
});

test('an experiment that throws is an error, and one that does nothing shows nothing', async () => {
  const files = ['{ name: "throws", run() { throw new Error("boom") } }', '{ name: "idle", run() {} }'];
  const list = files.map((source) => writeTemp('e.mjs', `export default ${source}`)).join();
  const { trials } = await run(`--locks mkdir --trials 1 --procs 2 --exp ${list}`);
  expect(outcomes(trials)).toEqual(['idle inconclusive', 'throws error']);
});
