// Each way in which a lock can learn or do something is either controlled, or named in a verdict that is no pass.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run, tempDir } from '../testing/cli.ts';
import { replay } from '../testing/exploring.ts';
import { lacksTracer } from '../testing/programs.ts';
import { findRace, search } from '../testing/small-locks.ts';

describe('what is controlled shows its bug', () => {
  test.each([
    ['os.uptime', 'os.uptime() * 1000'],
    ['process.hrtime', 'Number(bigint()) / 1e6'],
    ['performance', 'origin + performance.now()'],
  ])('the clock %s', async (_, clock) => {
    const members = `async tryAcquire({ path }) {
      if (tries(() => fs.symlinkSync(String(${clock}), path))) return { release() {} };
      return ${clock} - Number(fs.readlinkSync(path)) > 2000 ? { release() {} } : null;
    }`;
    const prelude = 'const { bigint } = process.hrtime, origin = performance.timeOrigin;';
    const { trace } = await findRace(members, { pauses: '1', 'pause-for': '2100ms' }, prelude);
    expect(trace.steps).toContainEqual({ type: 'pause', ms: 2100 });
  });

  test.each([
    ['Math.random() < 0.002', 'lowest-draws'],
    ['crypto.randomInt(500) === 499', 'highest-draws'],
    ["crypto.randomUUID().startsWith('00')", 'lowest-draws'],
  ])('a rare draw: %s', async (isRare, variation) => {
    const { trace, file } = await findRace(`async tryAcquire({ path }) {
      if (${isRare}) tries(() => fs.rmdirSync(path));
      return folder(path);
    }`);
    expect(trace).toMatchObject({ variation, detail: expect.stringContaining('random draws') });
    expect((await replay(file)).status).toBe('reproduced');
  });

  test.each([
    ['Math.random() < 0.002', 'lowest-draws'],
    ['uses++ === 0', 'first-use'],
  ])('plain enumeration has the variations too: %s', async (isRare, variation) => {
    const members = `async tryAcquire({ path }) { if (${isRare}) tries(() => fs.rmdirSync(path)); return folder(path); }`;
    expect((await findRace(members, { strategy: 'plain' }, 'let uses = 0;')).trace).toMatchObject({ variation });
  });

  test.each([
    ['id', 'id'],
    ['pid', 'String(process.pid).padStart(9, 0)'],
  ])('the lowest %s wins, and every replay keeps that order', async (_, name) => {
    const { file } = await findRace(`async tryAcquire({ dir, id }) {
      const mine = ${name}, hold = folder(dir + '/' + mine);
      return fs.readdirSync(dir).every((other) => other >= mine) ? hold : (hold.release(), null);
    }`);
    for (let time = 0; time < 4; time++) expect((await replay(file)).status).toBe('reproduced');
  });

  test('a heartbeat entitles a holder here as it does before the judge', async () => {
    const members = `expires: true, async tryAcquire({ path, leaseMs }) {
      if (!tries(() => fs.symlinkSync(String(Date.now()), path))) {
        const isOld = Date.now() - Number(fs.readlinkSync(path)) > leaseMs;
        return isOld && folder(path + '.next') && { release() {} } || null;
      }
      const beat = setInterval(() => fs.lutimesSync(path, new Date(), new Date()), 100);
      return { release: () => clearInterval(beat) };
    }`;
    const { trace } = await findRace(members, { pauses: '2', 'pause-for': '1200ms', lease: '2s' });
    expect(trace.steps).toContainEqual(expect.objectContaining({ name: 'lutimes' }));
  });

  test('what a process does only on its first use', async () => {
    const members = `async tryAcquire({ path }) {
      if (uses++ === 0) tries(() => fs.rmdirSync(path));
      return folder(path);
    }`;
    const { trace, file } = await findRace(members, {}, 'let uses = 0;');
    expect(trace.variation).toBe('first-use');
    expect((await replay(file)).status).toBe('reproduced');
  });

  test.each([1, 2, 3])('a first use that goes wrong only after %i of the steps of a holder', async (steps) => {
    const members = `async tryAcquire({ path }) {
      const isFirst = uses++ === 0, marks = [1, 2, 3, 4, 5].map((mark) => path + mark);
      if (!folder(path)) {
        const seen = marks.findIndex((mark) => !fs.existsSync(mark));
        return isFirst && seen === ${steps} ? { release() {} } : null;
      }
      for (const mark of marks) folder(mark);
      return { release: () => fs.rmdirSync(path) };
    }`;
    expect((await findRace(members, {}, 'let uses = 0;')).trace.variation).toBe('first-use');
  });

  test('calls that are made at once', async () => {
    const { trace } = await findRace(`async tryAcquire({ path }) {
      if (!folder(path)) return null;
      const order = [];
      await Promise.all(['a', 'b'].map((name) => fs.promises.access(path).then(() => order.push(name))));
      if (order[0] === 'b') fs.rmdirSync(path);
      return { release: () => void tries(() => fs.rmdirSync(path)) };
    }`);
    expect(trace.variation).toBe('reversed-calls');
  });

  test('a clean-up that is put off until after the release', async () => {
    const putOff = (now) => `async tryAcquire({ path }) {
      const hold = folder(path);
      return hold && { release() { ${now}; setTimeout(hold.release, 5); } };
    }`;
    expect((await search(putOff(''))).verdicts).toEqual(['exhausted']);
    await findRace(putOff('hold.release()'), { procs: '3' });
  });

  test('a timer that the release does not cancel', async () => {
    const members = `async tryAcquire({ path, lost }) {
      const hold = folder(path);
      if (hold) setTimeout(() => (lost(), hold.release()), 20);
      return hold;
    }`;
    await findRace(members, { procs: '3' });
  });

  test('a write that nothing waits for, and that lands after the release', async () => {
    const members = `async tryAcquire({ path }) {
      const hold = excl(path);
      if (hold) fs.writeFile(path, 'mine', () => {});
      return hold;
    }`;
    expect((await search(members, {}, '', 'wedged')).find('wedged').trace.variation).toBe('reversed-calls');
  });

  test('a waiter that loses patience, and breaks a live lock', async () => {
    await findRace(`async acquire({ path }) {
      for (let tries = 0; ; tries++) {
        const hold = folder(path);
        if (hold) return hold;
        if (tries === 12) fs.rmdirSync(path);
        await sleep(2);
      }
    }`);
  });

  test('a throw does not hide what its process had already done', async () => {
    const members = `async tryAcquire({ path }) {
      if (folder(path)) return { release() {} };
      let spare;
      if (!tries(() => (spare = fs.openSync(path + '.spare', 'wx'))) || !tries(() => fs.rmdirSync(path))) return null;
      fs.closeSync(spare);
      throw new Error('oops');
    }`;
    await findRace(members, { procs: '3' });
  });

  test('a lock inside one process, which makes no call at all', async () => {
    const members = 'async tryAcquire() { return taken ? null : (taken = true, { release() { taken = false; } }); }';
    expect((await search(members, {}, 'let taken = false;')).verdicts).toEqual(['multi-leader']);
  });
});

describe('a waiter', () => {
  const waiter = (lookAgain, alarm = '') => `async acquire({ dir, path, signal }) {
    for (;;) {
      const hold = folder(path);
      if (hold) return hold;
      await new Promise((go) => {
        const wake = () => { watcher.close(); clearTimeout(timer); go(); };
        const watcher = fs.watch(dir, wake), timer = ${alarm || 'undefined'};
        signal.addEventListener('abort', wake);
        if (${lookAgain} && !fs.existsSync(path)) wake();
      });
      signal.throwIfAborted();
    }
  }`;

  test.each([
    ['sleeps', ''],
    ['only probes a pid', 'setInterval(() => process.kill(process.pid, 0), 10)'],
  ])('that misses the release before its watch, and then %s, is a wedge', async (_, alarm) => {
    const { trace, file } = (await search(waiter(false, alarm))).find('wedged');
    expect(trace.detail).toMatch(/never woken/);
    expect((await replay(file)).status).toBe('reproduced');
  });

  test.each([
    ['looks again once it watches', waiter(true)],
    ['is only asleep', waiter(false, 'setTimeout(wake, 60_000)')],
  ])('that %s is not', async (_, members) => {
    expect((await search(members)).verdicts).toEqual(['exhausted']);
  });
});

describe('what is only noticed is named, and is no pass', () => {
  test.each([
    [/socket/, "(await import('node:dgram')).createSocket('udp4').close()"],
    [/socket/, "await once((await import('node:net')).createServer().listen(0, '127.0.0.1').close(), 'close')"],
    [/process.cpuUsage/, 'process.cpuUsage()'],
    [/\/proc\/uptime/, "fs.readFileSync('/proc/uptime')"],
    [/watchFile/, 'fs.watchFile(path, () => {}); fs.unwatchFile(path)'],
    [/timer that cannot be held/, 'globalThis.sweeper ??= setInterval(() => {}, 50).unref()'],
    [
      /changes .*log, outside/,
      "const log = new URL('log', import.meta.url); fs.appendFileSync(log, 'x'); fs.statSync(log)",
    ],
    [/another process has open/, "fs.readdirSync('/proc/' + process.ppid + '/fd')"],
    [/sends SIGCONT/, "process.kill(process.ppid, 'SIGCONT')"],
  ])('%s', async (named, statement) => {
    const { rows } = await search(`async tryAcquire({ path }) { ${statement}; return folder(path); }`);
    expect(rows).toMatchObject([
      { verdict: 'unsupported', detail: expect.stringMatching(named), keeps_exclusion: false },
    ]);
  });

  test('a draw that picks a harmless branch', async () => {
    const { rows } = await search(
      'async tryAcquire({ path }) { if (Math.random() > 0.998) fs.existsSync(path); return folder(path); }',
    );
    expect(rows).toMatchObject([{ verdict: 'budget', detail: expect.stringContaining('Math.random picks') }]);
  });

  test('a step that goes otherwise for no cause that can be seen', async () => {
    const members = `async tryAcquire({ path }) { if (++uses % 3 === 0) fs.existsSync(path); return folder(path); }`;
    const { rows } = await search(members, { budget: '3s' }, 'let uses = 0;');
    expect(rows).toMatchObject([
      { verdict: 'budget', detail: expect.stringMatching(/different things.*"begin acquire" gave.*access lock/) },
    ]);
  });
});

describe('a sound lock is searched to the end', () => {
  test.skipIf(lacksTracer()).each([
    ['thread', "await once(new (await import('node:worker_threads')).Worker('', { eval: true }), 'exit')"],
    ['child', "(await import('node:child_process')).execFileSync('true')"],
  ])('under the tracer, if it starts a %s', async (_, statement) => {
    const { rows } = await search(`async tryAcquire({ path }) { ${statement}; return folder(path); }`);
    expect(rows).toMatchObject([{ verdict: 'exhausted', held_by: 'tracer' }]);
  });

  test('with random names, and the draw is listed as assumed', async () => {
    const { rows } = await search(`async tryAcquire({ path }) {
      const mine = path + '.' + crypto.randomBytes(6).toString('hex') + Math.random().toString(36).slice(2, 7);
      fs.writeFileSync(mine, '');
      const won = tries(() => fs.linkSync(mine, path));
      fs.unlinkSync(mine);
      return won ? { release: () => fs.unlinkSync(path) } : null;
    }`);
    expect(rows).toMatchObject([
      {
        verdict: 'exhausted',
        detail: expect.stringMatching(/assumed: no random draw from randomBytes or Math.random/),
      },
    ]);
  });

  test.each([
    [
      'frees the lock in the background',
      'const hold = folder(path); return hold && { release() { sleep(1).then(() => sleep(1)).then(() => fs.appendFile("/dev/null", "x", hold.release)); } };',
    ],
    [
      'awaits node:crypto under a time limit',
      'await new Promise((go, fail) => { const limit = setTimeout(fail, 2000); crypto.pbkdf2("a", "b", 20000, 8, "sha1", () => go(clearTimeout(limit))); }); return folder(path);',
    ],
    ['keeps a log elsewhere', "fs.appendFileSync(new URL('log', import.meta.url), 'x'); return folder(path);"],
    [
      'tries ten times',
      'for (let n = 0; n < 10; n++) { const hold = folder(path); if (hold) return hold; await sleep(1); } return null;',
    ],
  ])('if it %s', async (_, body) => {
    expect((await search(`async tryAcquire({ path }) { ${body} }`)).verdicts).toEqual(['exhausted']);
  });

  test('if it lists its folder, whoever has the lower pid', async () => {
    const members = `async tryAcquire({ dir }) {
      const hold = folder(dir + '/' + process.pid);
      const rival = fs.readdirSync(dir).find((name) => name != process.pid && tries(() => process.kill(Number(name), 0)));
      return rival ? (hold.release(), null) : hold;
    }`;
    expect((await search(members, { from: 'free,dead-holder', crashes: '1', budget: '1m' })).verdicts).toEqual([
      'exhausted',
    ]);
  });

  test('if a dead holder has left two names for a link that leads nowhere', async () => {
    const members = `async tryAcquire({ path }) {
      if (!tries(() => fs.symlinkSync('nowhere', path))) return null;
      fs.linkSync(path, path + '.twin');
      return { release: () => [path + '.twin', path].forEach((one) => fs.unlinkSync(one)) };
    }`;
    expect((await search(members, { from: 'dead-holder' })).rows).toMatchObject([
      { verdict: 'wedged', search: 'exhausted' },
    ]);
  });

  test("if it is a relative link to a folder, from a dead holder's lock too", async () => {
    const members = `async tryAcquire({ dir, path, id }) {
      fs.mkdirSync(dir + '/' + id + '/inner', { recursive: true });
      return tries(() => fs.symlinkSync(id, path)) ? { release: () => fs.unlinkSync(path) } : null;
    }`;
    const { rows } = await search(members, { from: 'dead-holder' });
    expect(rows).toMatchObject([{ verdict: 'wedged', search: 'exhausted', keeps_exclusion: true }]);
  });
});

test('a search says that it killed a holder, and what it did not try', async () => {
  const { stdout, out } = await run('explore --locks o-excl --crashes 0 --wedge-after 50ms');
  expect(stdout).toMatch(/wedged: .*a holder that was killed, which --crashes does not count/);
  expect(stdout).toMatch(/Not tried:\n +3 processes \(--procs 3\)\n.*\(--crashes 1\)/s);
  expect(readFileSync(join(out, 'explore.csv'), 'utf8')).toContain('--rounds 2');
  expect((await run('explore --locks o-excl --crashes 0 --from free --check')).exitCode).toBe(0);
  expect((await run('explore --locks o-excl --from nowhere')).exitCode).toBe(2);
});

test.each([
  ['the order of opendir', 'fs.opendirSync(dir).closeSync();', 'opendir'],
  ['that nobody exits', 'process.kill(process.pid, 0);', 'stays alive'],
  ['that late calls end first', 'fs.stat(dir, () => {});', 'end before its next attempt'],
])('a pass says that it assumes %s', async (_, call, words) => {
  const { rows } = await search(`async tryAcquire({ dir, path }) { ${call} return folder(path); }`);
  expect(rows).toMatchObject([{ verdict: 'exhausted', detail: expect.stringContaining(words) }]);
});

test('a pass says that it does not judge a holder that gives the lock up', async () => {
  const members = `async tryAcquire({ path }) {
    const hold = folder(path);
    return hold && { ...hold, renew: () => hold.release() ?? false };
  }`;
  expect((await search(members)).rows).toMatchObject([{ detail: expect.stringContaining('loses its lock only when') }]);
});

test('a replay that diverges is repeated if the lock makes a draw that cannot be seeded', async () => {
  const omen = join(tempDir(), 'omen');
  // The omen stands in for bad luck, in one go.
  const members = `async tryAcquire({ path }) {
    isUnlucky ||= fs.existsSync(${JSON.stringify(omen)}) && tries(() => fs.unlinkSync(${JSON.stringify(omen)}));
    if (isUnlucky || fs.existsSync(path)) return null;
    fs.writeFileSync(path, ME);
    return { release: () => fs.rmSync(path, { force: true }) };
  }`;
  const { file } = await findRace(members, {}, 'const ME = crypto.randomUUID(); let isUnlucky = false;');
  writeFileSync(omen, '');
  expect([(await replay(file)).status, existsSync(omen)]).toEqual(['reproduced', false]);
});

test.skipIf(lacksTracer()).each([
  ['process.chdir', "process.chdir(path); process.chdir('/')"],
  ['/proc/self/fd', "const fd = fs.openSync(dir); fs.existsSync('/proc/self/fd/' + fd + '/lock'); fs.closeSync(fd)"],
])('a look through %s sends the search to the tracer', async (_, look) => {
  const { rows } = await search(`tryAcquire({ dir, path }) { tries(() => { ${look}; }); return folder(path); }`);
  expect(rows).toMatchObject([{ verdict: 'exhausted', held_by: 'tracer' }]);
});
