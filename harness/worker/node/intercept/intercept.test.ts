import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { compiled } from '../../../support/package.ts';
import { tempDir, writeTemp } from '../../../testing/cli.ts';
import { lacks, works } from '../../../testing/requires.ts';

// The same work in each of the three styles. Its results show whether interception changed any.
const PROGRAM = `
import { promisify } from 'node:util';
const [dir, style, intercept] = process.argv.slice(2);
const calls = [];
if (intercept) {
  (await import('${compiled('harness/worker/node/intercept/install.js')}')).installInterception();
  const steps = await import('${compiled('harness/worker/node/intercept/steps.js')}');
  steps.setScope(dir);
  steps.addTap({ after: (call) => calls.push(call.name + ' ' + call.path.slice(dir.length + 1)) });
}
const fs = await import('node:fs');
const promises = await import('node:fs/promises');
const pick = { sync: (n) => fs[n + 'Sync'], callback: (n) => promisify(fs[n]), promise: (n) => promises[n] }[style];
const results = [];
async function op(name, path, ...rest) {
  try { results.push(String(await pick(name)(dir + '/' + path, ...rest)).replace(dir, '')); } catch (e) { results.push(e.code); }
}
await op('writeFile', 'a', 'one', { flag: 'wx' });
await op('writeFile', 'a', 'two', { flag: 'wx' });
await op('appendFile', 'a', Buffer.from('three'));
await op('readFile', 'a', 'utf8');
await op('readFile', 'a');
await op('readFile', 'missing');
await op('copyFile', 'a', dir + '/b', 1);
await op('copyFile', 'a', dir + '/b', 1);
await op('readFile', 'b');
await op('truncate', 'b', 2);
await op('mkdir', 'x/y/z', { recursive: true });
await op('mkdir', 'a', { recursive: true });
await op('rename', 'b', dir + '/x/y/b');
await op('link', 'a', dir + '/c');
await op('utimes', 'c', 1, 1);
await op('rm', 'x');
await op('rm', 'x', { recursive: true });
await op('rm', 'missing');
await op('rm', 'missing', { force: true });
await op('unlink', 'c');
const handle = await promises.open(dir + '/h', 'w+');
await handle.writeFile('four');
await handle.truncate(1);
await handle.close();
results.push(fs.existsSync(dir + '/h'), fs.existsSync(dir + '/c'), fs.readdirSync(dir).join());
console.log(JSON.stringify({ calls, results }));
`;

async function runProgram(style, intercept, wrapper: string[] = []) {
  const dir = join(tempDir(), 'scope');
  mkdirSync(dir);
  const [program, ...args] = [...wrapper, process.execPath, writeTemp('program.mjs', PROGRAM), dir, style, intercept];
  const { stdout } = await execa(program, args, { env: { UV_USE_IO_URING: '0' } });
  return { dir, ...JSON.parse(stdout) };
}

const SYSCALLS = {
  openat: 'open',
  mkdirat: 'mkdir',
  unlinkat: 'unlink',
  renameat: 'rename',
  renameat2: 'rename',
  linkat: 'link',
  utimensat: 'utimes',
};
const COMPARED = /^(open|close|read|write|mkdir|rmdir|unlink|rename|link|ftruncate|utimes) /;

/** The system calls under the directory, as the kernel saw them, leaving out those that list a directory. */
async function straced(style, intercept) {
  const log = join(tempDir(), 'strace');
  const { dir, calls } = await runProgram(style, intercept, [
    'strace',
    '-f',
    '-y',
    '-o',
    log,
    '-e',
    'trace=%file,%desc',
  ]);
  const seen = readFileSync(log, 'utf8')
    .split('\n')
    .filter((line) => !line.includes('O_DIRECTORY') && !/close\(\d+<[^>]*\/[xyz]>/.test(line))
    .flatMap((line) => {
      const [, name, path] = new RegExp(`^\\d+ +(\\w+)\\(.*?${dir}/([\\w/]+)`).exec(line) ?? [];
      return name ? [`${line.includes('AT_REMOVEDIR') ? 'rmdir' : (SYSCALLS[name] ?? name)} ${path}`] : [];
    });
  return { kernel: seen.filter((call) => COMPARED.test(call)), ours: calls.filter((call) => COMPARED.test(call)) };
}

describe.each(['sync', 'callback', 'promise'])('the %s style', (style) => {
  test('gives the results that Node gives', async () => {
    const [plain, intercepted] = await Promise.all([runProgram(style, ''), runProgram(style, 'yes')]);
    expect(intercepted.results).toEqual(plain.results);
    expect(intercepted.calls.slice(0, 3)).toEqual(['open a', 'write a', 'close a']);
  });

  describe.skipIf(lacks('strace', works('strace', '-o', '/dev/null', 'true')))('against strace', () => {
    test('reports every system call, in order, and no other', async () => {
      const { kernel, ours } = await straced(style, 'yes');
      expect(ours.length).toBeGreaterThan(40);
      expect(ours).toEqual(kernel);
    });

    test('splits writeFile, appendFile and readFile as Node itself does', async () => {
      const [plain, intercepted] = await Promise.all([straced(style, ''), straced(style, 'yes')]);
      const upToCopy = (calls) => calls.slice(0, calls.indexOf('open missing') + 1);
      expect(upToCopy(intercepted.ours)).toEqual(upToCopy(plain.kernel));
      expect(upToCopy(plain.kernel).length).toBeGreaterThan(10);
    });
  });
});
