// Two steps that touch the same thing under different names must not pass for independent.
import { describe, expect, test } from 'vitest';
import { findRace, search } from '../testing/small-locks.ts';

describe.runIf(process.platform === 'linux')('a step depends on', () => {
  test('a mode that was set through a descriptor', async () => {
    const { trace } = await findRace(`tryAcquire({ path }) {
      let fd;
      if (!tries(() => (fd = fs.openSync(path, 'wx', 0o600)))) {
        try { fs.accessSync(path, fs.constants.X_OK); return null; } catch (error) { if (error.code !== 'EACCES') return null; }
        fd = fs.openSync(path, 'w');
      }
      fs.fchmodSync(fd, 0o700);
      fs.closeSync(fd);
      return { release: () => fs.rmSync(path, { force: true }) };
    }`);
    expect(trace.steps).toContainEqual(expect.objectContaining({ name: 'access', result: 'EACCES' }));
  });

  test('what is made in a folder that it has open', async () => {
    const { rows } = await search(`tryAcquire({ dir, id }) {
      const fd = fs.openSync(dir, 'r'), hold = folder(dir + '/' + id);
      const { nlink } = fs.fstatSync(fd);
      fs.closeSync(fd);
      return nlink === 3 ? hold : hold.release() ?? null;
    }`);
    expect(rows).toMatchObject([{ verdict: 'exhausted' }]);
  });

  test('a folder that its path leaves again', async () => {
    const { rows } = await search(`tryAcquire({ dir, path }) {
      folder(path);
      try { fs.mkdirSync(path + '/../held'); } catch (error) { if (error.code === 'EEXIST') return null; throw error; }
      return { release() { fs.rmdirSync(dir + '/held'); tries(() => fs.rmdirSync(path)); } };
    }`);
    expect(rows).toMatchObject([{ verdict: 'error', detail: expect.stringContaining('ENOENT') }]);
  });

  test.each([
    ["process.title = 'holder';", 'unsupported', 'changes the title of its process'],
    ['', 'exhausted', 'what /proc says of another process stays the same'],
  ])("another's command line, which is noticed if `%s` changes it", async (change, verdict, words) => {
    const { rows } = await search(`tryAcquire({ path }) {
      fs.readFileSync('/proc/' + process.ppid + '/cmdline');
      const hold = folder(path);
      ${change}
      return hold;
    }`);
    expect(rows).toMatchObject([{ verdict, detail: expect.stringContaining(words) }]);
  });
});
