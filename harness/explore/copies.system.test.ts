// A search copies what a dead holder or --setup left, rather than make it for every schedule. No verdict may show that.
import { spawnSync } from 'node:child_process';
import { chmodSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { lockrace, MAIN, readCsv, writeLock, writeTemp } from '../testing/cli.ts';
import { explore } from '../testing/exploring.ts';
import { lacksTracer, shellLock } from '../testing/programs.ts';
import { sharedTempDir } from '../testing/stores.ts';

const BRISK = { procs: '2', crashes: '0', pauses: '0', from: 'dead-holder', 'wedge-after': '60ms', watch: '10ms' };
const PRELUDE = `
  import { createHash } from 'node:crypto';
  const hash = (text) => createHash('sha1').update(text).digest('hex');
  const tries = (call) => { try { return call() ?? true; } catch { return false; } };
  const isAlive = (pid) => tries(() => process.kill(Number(pid), 0));
  const claim = (path, text = '') => tries(() => fs.symlinkSync(process.pid + ' ' + text, path))
    ? { release: () => void tries(() => fs.unlinkSync(path)) } : null;
  const takeOver = (path, text = '') => {
    const hold = claim(path, text), [pid, found] = hold ? [] : String(tries(() => fs.readlinkSync(path))).split(' ');
    if (hold || found !== text || isAlive(pid)) return hold;
    tries(() => fs.unlinkSync(path));
    return claim(path, text);
  };
  /** Sound: it announces itself, and withdraws if it sees anybody alive. */
  const announce = (dir, make, remove) => {
    const mine = dir + '/' + process.pid, release = () => void remove(mine);
    make(mine);
    const others = fs.readdirSync(dir).map((name) => parseInt(name)).filter((pid) => pid !== process.pid);
    return others.some(isAlive) ? (release(), null) : { release };
  };`;

const lockOf = (body) => writeLock(`async tryAcquire({ dir, path }) { return ${body}; }`, PRELUDE);

test.each([
  ['a hash of the folder as its name', "takeOver(dir + '/' + hash(dir))", 'multi-leader'],
  ['the folder within its name', "takeOver(dir + '/' + path.replaceAll('/', '_').slice(-20))", 'multi-leader'],
  ['a hash of the folder as its contents', 'takeOver(path, hash(dir))', 'multi-leader'],
  ['a hashed name, and no takeover', "claim(dir + '/' + hash(dir))", 'wedged'],
])("a dead holder's lock counts though it has %s", async (_, body, verdict) => {
  expect((await explore({ locks: lockOf(body), ...BRISK }, verdict)).verdicts).toEqual([verdict]);
});

test("a dead holder's file counts though its name is a hash, and only a rival reads it", async () => {
  const members = `async tryAcquire({ dir }) {
    const owner = dir + '/owner-' + hash(dir);
    const isOwnerDead = () => { const pid = tries(() => fs.readlinkSync(owner)); return pid && !isAlive(pid); };
    const hold = announce(dir, fs.mkdirSync, fs.rmdirSync) ?? (isOwnerDead() ? { release() {} } : null);
    if (hold) { fs.symlinkSync(String(process.pid), dir + '/new' + process.pid); fs.renameSync(dir + '/new' + process.pid, owner); }
    return hold;
  }`;
  const { verdicts } = await explore({ locks: writeLock(members, PRELUDE), ...BRISK }, 'multi-leader');
  expect(verdicts).toContain('multi-leader');
});

test.runIf(process.platform === 'linux')('a name that is not text is no error', async () => {
  const bytes = "Buffer.from(file + '.\\xe9', 'latin1')";
  const locks = lockOf(`announce(dir, (file) => fs.mkdirSync(${bytes}), (file) => fs.rmdirSync(${bytes}))`);
  expect((await explore({ locks, ...BRISK })).verdicts).toEqual(['exhausted']);
});

// Root may read and remove anything, and its checkout or Node may be closed to others.
const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534, cwd: '/' } : {};
const canBeOrdinary =
  process.platform !== 'win32' && spawnSync(process.execPath, [MAIN, '--version'], user).status === 0;

test.runIf(canBeOrdinary)('a folder that its own user cannot open is no error, and is cleared away', async () => {
  const make = "(own) => { fs.mkdirSync(own + '/in', { recursive: true }); fs.chmodSync(own, 0); }";
  const remove = "(own) => { fs.chmodSync(own, 0o700); fs.rmdirSync(own + '/in'); fs.rmdirSync(own); }";
  const locks = lockOf(`announce(dir, ${make}, ${remove})`);
  chmodSync(dirname(locks), 0o755);
  const temp = sharedTempDir();
  const flags = Object.entries({ ...BRISK, budget: '4m', locks, out: join(temp, 'run') });
  const args = ['explore', ...flags.flatMap(([name, value]) => [`--${name}`, value])];
  const { exitCode, stderr } = await lockrace(args, {
    ...user,
    env: { TMPDIR: temp, XDG_CACHE_HOME: sharedTempDir() },
  });
  expect(exitCode, String(stderr)).toBe(0);
  expect(readCsv(join(temp, 'run'), 'explore.csv')).toMatchObject([{ verdict: 'exhausted' }]);
  expect(readdirSync(temp)).toEqual(['run']);
});

const MARK = '"$LOCKRACE_DIR/$(echo "$LOCKRACE_DIR" | cksum | cut -d" " -f1)"';
const AGE = '$(($(date +%s) - $(stat -c %Y "$dir/old")))';
const backdate = (age) => `touch -d '${age} ago' "$LOCKRACE_DIR/old"`;

test.skipIf(lacksTracer()).each([
  ['a hashed name that every run reads', `: >${MARK}`, `[ -e ${MARK} ] || flock -n 9`],
  ['a hashed name that only a rival reads', `: >${MARK}`, `flock -n 9 || [ -e ${MARK} ]`],
  ['an age of hours', backdate('2 hours'), `[ ${AGE} -gt 3600 ] || flock -n 9`],
  ['an age of days', backdate('2 days'), `[ ${AGE} -lt 604800 ] || flock -n 9`],
])('what --setup makes counts though it has %s', async (_, made, mayGoIn) => {
  const locks = shellLock(`exec 9>>"$lock"; ${mayGoIn} || exit 1; "$hold"`);
  const setup = `sh ${writeTemp('setup.sh', made)}`;
  const { verdicts } = await explore({ locks, ...BRISK, from: 'free', setup }, 'multi-leader');
  expect(verdicts).toContain('multi-leader');
});

test.skipIf(lacksTracer())("a hashed name of --setup's counts among a dead holder's files too", async () => {
  const locks = shellLock(`exec 9>>"$lock"; flock -n 9 || [ -e ${MARK} ] || exit 1; "$hold"`);
  const setup = `sh ${writeTemp('setup.sh', `: >${MARK}`)}`;
  expect((await explore({ locks, ...BRISK, setup }, 'multi-leader')).verdicts).toContain('multi-leader');
});
