// Correct locks with one mistake each. The search must find every one, and confirm it in real time.
import { expect, test } from 'vitest';
import { compiled } from '../support/package.ts';
import { writeLock } from '../testing/cli.ts';
import { explore } from '../testing/exploring.ts';

const PRELUDE = `
  import { setTimeout as sleep } from 'node:timers/promises';
  import { succeeds } from '${compiled('locks/support/errors.js')}';
  import flock from '${compiled('locks/flock.js')}';
  import { readRegister, swapRegister } from '${compiled('locks/support/register.js')}';
  const gone = (call) => succeeds(call, 'ENOENT', 'ENOTEMPTY');
  /** The mkdir lock's compare-and-swap. */
  const claim = ({ path, id }) => {
    fs.mkdirSync(path + '.' + id);
    if (!gone(() => fs.mkdirSync(path + '.' + id + '/' + id))) return false;
    return gone(() => fs.renameSync(path + '.' + id, path));
  };
  /** The queue's wait, for entries named ticket+id. */
  const awaitTurn = async (path, mine) => {
    while (fs.readdirSync(path).some((entry) => parseInt(entry) < parseInt(mine))) await sleep(5);
    return { release: () => fs.rmdirSync(path + '/' + mine) };
  };`;

const MUTANTS = [
  {
    name: 'mkdir that deletes recursively at release',
    members: `async tryAcquire(context) {
      const { path, id } = context;
      if (!claim(context)) return null;
      return { release() { fs.rmdirSync(path + '/' + id); fs.rmSync(path, { recursive: true, force: true }); } };
    }`,
    flags: { procs: '3' },
  },
  {
    name: 'mkdir that sweeps staging directories by age',
    members: `async tryAcquire(context) {
      const { dir, path, id } = context;
      for (const name of fs.readdirSync(dir).filter((one) => one !== 'lock')) {
        const stats = fs.statSync(dir + '/' + name, { throwIfNoEntry: false });
        if (stats && Date.now() - stats.mtimeMs > 1000) gone(() => fs.rmdirSync(dir + '/' + name + '/' + name.slice(5)));
      }
      return claim(context) ? { release: () => void gone(() => fs.rmdirSync(path + '/' + id)) } : null;
    }`,
    flags: { pauses: '1', 'pause-for': '1200ms' },
  },
  {
    name: 'a lease with one O_EXCL entry for each generation, and old ones deleted',
    members: `expires: true,
    async tryAcquire({ dir, leaseMs }) {
      const last = Math.max(0, ...fs.readdirSync(dir).map(Number).filter(Boolean));
      const stats = last > 0 && fs.statSync(dir + '/' + last, { throwIfNoEntry: false });
      if (last > 0 && (!stats || Date.now() - stats.mtimeMs <= leaseMs)) return null;
      const mine = dir + '/' + (last + 1);
      if (!succeeds(() => fs.mkdirSync(mine), 'EEXIST')) return null;
      gone(() => fs.rmdirSync(dir + '/' + last));
      return { release: () => void gone(() => fs.utimesSync(mine, 1, 1)) };
    }`,
    flags: { rounds: '2', 'pause-for': '1200ms', 'wedge-after': '3s' },
  },
  {
    name: 'a fenced lease whose token dies at release',
    members: `expires: true,
    async tryAcquire({ path, id, leaseMs }) {
      const seen = readRegister(path, '0', id);
      const [last, deadline = 0] = seen.split(',').map(Number);
      const mine = [last + 1, Date.now() + leaseMs, id].join();
      if (Date.now() <= deadline || !swapRegister(path, seen, mine)) return null;
      return { token: last + 1, release: () => void swapRegister(path, mine, '0') };
    }`,
    flags: { rounds: '2', pauses: '1', 'pause-for': '1200ms', 'wedge-after': '3s' },
    verdict: 'damaged',
  },
  {
    name: 'a queue that takes the highest ticket plus one',
    members: `async acquire({ dir, id }) {
      const mine = Math.max(0, ...fs.readdirSync(dir).map((entry) => parseInt(entry))) + 1 + '+' + id;
      fs.mkdirSync(dir + '/' + mine);
      return awaitTurn(dir, mine);
    }`,
  },
  {
    name: 'a queue that claims the ticket before making the entry',
    members: `async acquire({ path, id }) {
      succeeds(() => fs.mkdirSync(path), 'EEXIST');
      let last;
      do last = Number(readRegister(path + '.counter', '0', id));
      while (!swapRegister(path + '.counter', last, last + 1));
      fs.mkdirSync(path + '/' + (last + 1) + '+' + id);
      return awaitTurn(path, last + 1 + '+' + id);
    }`,
  },
  {
    name: 'flock, then unlink at release',
    members: `async tryAcquire(context) {
      const hold = await flock.tryAcquire(context);
      return hold && { release() { gone(() => fs.unlinkSync(context.path)); hold.release(); } };
    }`,
    flags: { procs: '3', from: 'free' },
  },
  {
    name: 'an O_EXCL file with a threshold of its own, which does not say that it expires',
    members: `async tryAcquire({ path }) {
      const hold = excl(path);
      const stats = hold ? undefined : await fs.promises.stat(path).catch(() => {});
      if (!stats || new Date() - stats.ctime < 3000) return hold;
      // Only one takeover is ever allowed, so that a pause is the only way to two leaders.
      return excl(path + '.taken') && { release() {} };
    }`,
    flags: { pauses: '1', 'pause-for': undefined },
  },
];

test.each(MUTANTS)('$name', async ({ members, flags, verdict = 'multi-leader' }) => {
  const usual = { procs: '2', crashes: '0', pauses: '0', 'pause-for': '10ms', 'wedge-after': '50ms', watch: '10ms' };
  const { verdicts } = await explore({ locks: writeLock(members, PRELUDE), ...usual, ...flags }, verdict);
  expect(verdicts).toContain(verdict);
});
