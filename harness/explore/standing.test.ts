// What a grant is worth in a search: its token, and a lease that counts from before a wait.
import { describe, expect, test } from 'vitest';
import { replay } from '../testing/exploring.ts';
import { search } from '../testing/small-locks.ts';

describe('a lock that says that its tokens rise', () => {
  const counting = (stride) => `tokensRise: true, async tryAcquire({ path }) {
    const hold = folder(path);
    if (!hold) return null;
    const token = fs.existsSync(path + '.n') ? fs.statSync(path + '.n').size : 0;
    fs.writeFileSync(path + '.n', 'x'.repeat(token + ${stride}));
    return { ...hold, token };
  }`;

  test('is damaged if one comes twice', async () => {
    const { row, file } = (await search(counting(0), {}, '', 'damaged')).find('damaged');
    expect(row.detail).toContain('cannot fence');
    expect((await replay(file)).status).toBe('reproduced');
  });

  test('is not accused if they are times, which a search does not put in order', async () => {
    const { rows } = await search(`tokensRise: true, async tryAcquire({ path }) {
      const hold = folder(path);
      return hold && { ...hold, token: Number(process.hrtime.bigint() / 1000n) };
    }`);
    expect(rows).toMatchObject([{ verdict: 'exhausted', detail: expect.stringContaining('its tokens rise') }]);
  });

  test('is exhausted if they do', async () => {
    expect((await search(counting(1))).verdicts).toEqual(['exhausted']);
  });
});

describe('a takeover after a wait of a lease', () => {
  const watching = (flag) => `expires: true, async acquire({ path, leaseMs }) {
    for (const since = Date.now(); ; await sleep(50)) {
      if (excl(path)) return { release() {} };
      const isStale = Date.now() - since > leaseMs;
      if (isStale && tries(() => fs.writeFileSync(path + '.next', '', { flag: '${flag}' }))) return { release() {} };
    }
  }`;
  const rowsOf = async (flag) =>
    (await search(watching(flag), { from: 'dead-holder', pauses: '1', 'pause-for': '1.1s' })).rows;

  test('that two can make is no pass', async () => {
    expect(await rowsOf('w')).toMatchObject([{ keeps_exclusion: false }]);
  });

  test('that only one can make keeps exclusion', async () => {
    expect(await rowsOf('wx')).toMatchObject([{ keeps_exclusion: true }]);
  });
});
