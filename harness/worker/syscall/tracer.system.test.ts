// The tracer against two witnesses that share nothing with it: strace, and the interceptor of node:fs.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { RUN } from '../../calls/held-contender.ts';
import { catalogue } from '../../catalogue.ts';
import { NodeExecutor } from '../../explore/driver/node-executor.ts';
import { withSearchSite } from '../../explore/driver/search-site.ts';
import { Exploration } from '../../explore/exploration.ts';
import { planSites } from '../../hosts/sites.ts';
import { resolveLocks } from '../../loading/resolve-locks.ts';
import { underTracer } from '../../loading/traced.ts';
import { resolveTiming } from '../../run/plan.ts';
import { tempDir, writeTemp } from '../../testing/cli.ts';
import { lacksTracer, PYTHON, shellLock } from '../../testing/programs.ts';
import { lacks, works } from '../../testing/requires.ts';

async function onSite(spec, isTraced, use, scripts = {}) {
  const { signal } = new AbortController();
  const [named] = await resolveLocks(spec, catalogue.locks, {}, scripts);
  const lock = isTraced ? underTracer(named) : named;
  const [plan] = await planSites({}, { procs: 2, modules: [], notify() {}, signal });
  return withSearchSite(plan, signal, (site, make) =>
    use(make(lock, resolveTiming({ leaseMs: 1000 }, lock, site.pace), 2, 0)),
  );
}

/** Runs one schedule, while `others` stand still. */
function execute(spec, script, { isTraced = true, others = 0, invariant = undefined }) {
  const use = async (site) => {
    const executor = new NodeExecutor(site);
    await executor.prepare(1);
    const beside = (count) =>
      executor.execute({ cast: [0], fileTimes: false }, count === 0 ? script : () => beside(count - 1));
    await beside(others);
  };
  return onSite(spec, isTraced, use, { invariant });
}

/** The steps of one round on a free lock. */
async function stepAlone(spec, isTraced = true, others = 0) {
  const steps = [];
  const round = async (execution) => {
    const contender = await execution.contender(0);
    for (let isOver = false; !isOver; ) {
      const [stop] = contender.stops;
      const { result, claims } = await contender.step(0, RUN);
      if (stop.at === 'call') steps.push({ ...stop.call, result });
      isOver = claims.some((claim) => /released|refused|error/.test(claim)) && contender.stops[0].action === 'acquire';
    }
  };
  await execute(spec, round, { isTraced, others });
  return steps;
}

const CHANGES = /^(mkdir|rmdir|unlink|rename|link|symlink|write|utimes|chmod|truncate|lock)$/;
const listChanges = (steps) => steps.filter(({ op, creates }) => CHANGES.test(op) || creates);

describe.skipIf(lacksTracer() || lacks('strace', works('strace', '-o', '/dev/null', 'true')))('the tracer', () => {
  test.each([
    [
      'a shell and its tools',
      () =>
        `sh ${writeTemp('a.sh', `cd "$LOCKRACE_DIR"; mkdir -p a/b; echo x >a/f; ln a/f g; ln -s a l; touch l/f; chmod 600 g; (cd l/b && mv ../f h); flock g true; rm -r a g l; rmdir none; $LOCKRACE_HOLD`)}`,
    ],
    [
      'Python with threads',
      () =>
        `'${PYTHON}' -S ${writeTemp(
          'a.py',
          `import os, threading
d = os.open(os.environ['LOCKRACE_DIR'], os.O_RDONLY)
def work():
    os.mkdir('a', dir_fd=d); f = os.open('a/f', os.O_CREAT | os.O_WRONLY, dir_fd=d); os.writev(os.dup(f), [b'x']); os.ftruncate(f, 0)
    os.rename('a/f', 'f', src_dir_fd=d, dst_dir_fd=d); os.unlink('f', dir_fd=d); os.rmdir('a', dir_fd=d)
t = threading.Thread(target=work); t.start(); t.join(); os.system(os.environ['LOCKRACE_HOLD'])`,
        )}`,
    ],
  ])('sees every change that strace does: %s', async (_, make) => {
    const [command, dir, log] = [make(), tempDir(), join(tempDir(), 'log')];
    await execa('strace', ['-f', '-y', '-qq', '-o', log, 'sh', '-c', command], {
      env: { LOCKRACE_DIR: dir, LOCKRACE_HOLD: 'true' },
      cwd: dir,
      reject: false,
    });
    const OPS = {
      mkdir: 'mkdir',
      rmdir: 'rmdir',
      unlink: 'unlink',
      rename: 'rename',
      link: 'link',
      symlink: 'symlink',
      write: 'write',
      writev: 'write',
      utimens: 'utimes',
      fchmod: 'chmod',
      chmod: 'chmod',
      ftruncate: 'truncate',
      flock: 'lock',
      open: 'open',
    };
    const expected = readFileSync(log, 'utf8')
      .split('\n')
      .flatMap((line) => {
        const [, name, args] = /^\d+ +(\w+?)(?:at2?)?\((.*)/.exec(line) ?? [];
        if (
          !OPS[name] ||
          (name === 'open' && !args.includes('O_CREAT')) ||
          (name.startsWith('write') && !args.includes(dir))
        )
          return [];
        return args.includes('AT_REMOVEDIR') ? 'rmdir' : OPS[name];
      });
    expect(expected.length).toBeGreaterThan(6);
    expect(listChanges(await stepAlone(`exec:${command}`)).map(({ op }) => op)).toEqual(expected);
  });

  test.each(['stat-then-create', 'o-excl', 'lease', 'mkdir'])(
    'sees the changes of %s that the interceptor does',
    async (name) => {
      const describe = (steps) =>
        listChanges(steps).map(({ op, result }) => `${op} ${result.replace('existing', 'ok')}`);
      const intercepted = describe(await stepAlone(name, false));
      expect(intercepted.length).toBeGreaterThan(1);
      expect(describe(await stepAlone(name))).toEqual(intercepted);
    },
  );

  test.each([
    ['stat-then-create', ['multi-leader']],
    ['o-excl', []],
  ])('finds in %s what the interceptor does', async (name, flaws) => {
    const plan = {
      bounds: { procs: 2, rounds: 1, crashes: 0, pauses: 0 },
      starts: ['free'],
      strategy: 'systematic',
      budgetMs: 240_000,
      pauseMs: 1100,
      seed: 0,
    };
    for (const isTraced of [false, true]) {
      const outcome = await onSite(name, isTraced, async (site) => {
        const exploration = new Exploration(site, plan, () => {});
        const { end } = await exploration.run();
        return [end, [...exploration.findings.confirmed.keys()]];
      });
      expect(outcome).toEqual(['exhausted', flaws]);
    }
  });

  test.each([
    ['sleep', 'time.sleep(3600)'],
    ['select', 'select.select([], [], [], 3600)'],
    ['poll', 'select.poll().poll(3600_000)'],
    ['epoll', 'select.epoll().poll(3600)'],
    ['an event', 'threading.Event().wait(3600)'],
    ['an alarm', 'signal.signal(signal.SIGALRM, lambda *_: 0); signal.alarm(3600); signal.pause()'],
    [
      'a repeating timer',
      'signal.signal(signal.SIGALRM, lambda *_: 0); signal.setitimer(0, 1800, 1800); signal.pause(); signal.pause()',
    ],
  ])('lets an hour pass in %s, on both clocks', async (_, wait) => {
    const script = writeTemp(
      'wait.py',
      `import os, select, signal, threading, time
if time.time() - os.stat('/proc/self').st_mtime > 86400:
    before = time.time(), time.monotonic()
    ${wait}
    os.mkdir('%s/%d,%d' % (os.environ['LOCKRACE_DIR'], round(time.time() - before[0]), round(time.monotonic() - before[1])))
os.system(os.environ['LOCKRACE_HOLD'])`,
    );
    expect(listChanges(await stepAlone(`exec:'${PYTHON}' -S ${script}`))).toMatchObject([{ paths: ['3600,3600'] }]);
  });
});

describe.skipIf(lacksTracer())('while a schedule runs on every core', () => {
  const LIST_CORES = 'sed -n "s/^Cpus_allowed_list:\\s*//p"';
  const ask = async (command) => (await execa('sh', ['-c', command])).stdout;
  const told = async (command) =>
    listChanges(await stepAlone(shellLock(`mkdir "$dir/$(${command})"; "$hold"`), true, availableParallelism() - 1))[0]
      .paths[0];

  test('each is kept to one, and not before; its scripts never are', async () => {
    const note = join(tempDir(), 'cores');
    const allowed = await ask(`${LIST_CORES} /proc/self/status`);
    const invariant = `sh ${writeTemp('cores.sh', `${LIST_CORES} /proc/self/status >${note}`)}`;
    const keptBeside = async (others) => {
      let kept = '';
      const script = async (execution) => {
        await (await execution.contender(0)).step(0, RUN);
        await execution.inspect(0);
        kept = await ask(`${LIST_CORES} /proc/${execution.owners[0].pid}/status`);
      };
      await execute('exec:flock -n {lock} {hold}', script, { invariant, others });
      return kept;
    };
    expect(await keptBeside(0)).toBe(allowed);
    // Under a quota there are fewer schedules than cores, and none is kept anywhere.
    const kept = availableParallelism() === Number(await ask('nproc')) ? expect.stringMatching(/^\d+$/) : allowed;
    expect(await keptBeside(availableParallelism() - 1)).toEqual(kept);
    expect(readFileSync(note, 'utf8').trim()).toBe(allowed);
  });

  test.each([
    'nproc',
    `${LIST_CORES} /proc/self/status`,
    `for core in $(${LIST_CORES} /proc/self/status | tr ,- '  '); do taskset -c $core nproc; done | tr -d '\\n'`,
  ])('a program still has all its cores: %s', async (command) => {
    expect(await told(command)).toBe(await ask(command));
  });
});
