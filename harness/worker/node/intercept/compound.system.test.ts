// Locks that are made of node:fs's compound calls, under the explorer.
import { describe, expect, test } from 'vitest';
import { writeLock } from '../../../testing/cli.ts';
import { explore, replay } from '../../../testing/exploring.ts';

const BOUNDS = { procs: '2', crashes: '0', pauses: '0', 'pause-for': '10ms', 'wedge-after': '50ms', watch: '10ms' };
const PRELUDE = `import { promisify } from 'node:util';
  import { finished } from 'node:stream/promises';
  const all = async (source) => { const found = []; for await (const one of source) found.push(one); return found; };`;

/** None of these locks outlives a dead holder. */
const SOUND = [{ verdict: 'wedged', search: 'exhausted' }];

const search = (body: string, ...until: string[]) =>
  explore({ locks: writeLock(`async tryAcquire({ dir, path, id }) { ${body} }`, PRELUDE), ...BOUNDS }, ...until);

describe('a race inside a compound call is found', () => {
  test.each(['fs.cpSync', 'promisify(fs.cp)', 'fs.promises.cp'])('%s looks, and then copies', async (copy) => {
    const body = `const card = dir + '/card-' + id;
      fs.writeFileSync(card, '');
      const refused = async () => ${copy}(card, path, { errorOnExist: true, force: false });
      if (await refused().then(() => false, () => true)) return null;
      return { release: () => fs.rmSync(path, { force: true }) };`;
    const { trace, file } = (await search(body, 'multi-leader')).find('multi-leader');
    const calls = trace.steps.filter(({ type }) => type === 'call');
    expect(calls.map(({ name }) => name)).not.toContain('cp');
    for (const { source } of calls) expect(source).toMatch(/lock\.mjs:\d+$/);
    expect((await replay(file)).status).toBe('reproduced');
  });

  test.each([
    ['opendir', '(await all(await fs.promises.opendir(dir))).length'],
    ['recursive readdir', '(await promisify(fs.readdir)(dir, { recursive: true })).length'],
    ['realpath', 'await promisify(fs.realpath)(path).catch(() => false)'],
    ['exists', 'await new Promise((done) => fs.exists(path, done))'],
    ['a read stream', 'await all(fs.createReadStream(path)).catch(() => false)'],
  ])('a look by %s, and then a write', async (_, isTaken) => {
    const body = `if (${isTaken}) return null;
      await fs.promises.writeFile(path, [id]);
      return { release: () => fs.rmSync(path, { force: true }) };`;
    expect((await search(body, 'multi-leader')).verdicts).toContain('multi-leader');
  });
});

describe('a sound lock is searched to the end', () => {
  const holding = (work: string) => `const hold = excl(path); if (hold) { ${work} } return hold;`;
  const inFolder = (release: string) => `try { fs.mkdirSync(path); } catch { return null; }
    fs.writeFileSync(path + '/owner', '');
    return { release: () => ${release} };`;
  const withHandle = (work: string) =>
    holding(
      `fs.writeFileSync(path, 'a\\nb\\n'); const file = await fs.promises.open(path); ${work}; await file.close();`,
    );

  test.each([
    [
      'realpath',
      `await promisify(fs.realpath)(dir); ${holding('await promisify(fs.realpath)(path); fs.realpathSync(path);')}`,
    ],
    ['promises.rm with retries', inFolder('fs.promises.rm(path, { recursive: true, maxRetries: 2 })')],
    ['rm with retries', inFolder('promisify(fs.rm)(path, { recursive: true, maxRetries: 2 })')],
    ['rmSync with retries', inFolder('fs.rmSync(path, { recursive: true, maxRetries: 2 })')],
    ['truncate', holding('await promisify(fs.truncate)(path, 1);')],
    ['a write stream', holding(`await finished(fs.createWriteStream(path).end('x'));`)],
    ['writeFile from a stream', holding(`await fs.promises.writeFile(path + '.copy', fs.createReadStream(path));`)],
    ['readLines', withHandle('await all(file.readLines())')],
    ['a web stream', withHandle('await all(file.readableWebStream())')],
    ['a close under a stream', withHandle('for await (const _ of file.readLines({ highWaterMark: 2 })) break')],
  ])('%s', async (_, body) => {
    expect((await search(body)).rows).toMatchObject(SOUND);
  });

  test('an rm that has to retry', async () => {
    // The loser may put its note in between the holder's listing and its rmdir.
    const body = `try { fs.mkdirSync(path); } catch {
        try { fs.symlinkSync('note', path + '/note'); } catch {}
        return null;
      }
      fs.mkdirSync(path + '/owner');
      return { release: () => fs.promises.rm(path, { recursive: true, maxRetries: 5 }) };`;
    expect((await search(body)).rows).toMatchObject(SOUND);
  });
});
