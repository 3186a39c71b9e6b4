// Every compound call of node:fs, intercepted and plain, on each Node that lockrace supports.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { opOf } from '../../../calls/call.ts';
import { compiled } from '../../../support/package.ts';
import { tempDir, writeTemp } from '../../../testing/cli.ts';
import { lacks, works } from '../../../testing/requires.ts';

// The next three functions are written to a file, and run by the Node under test.

/** What is at `x` when a case starts, and how the case spells that path. */
function listStarts(fs, pathToFileURL) {
  const file = (path) => {
    fs.writeFileSync(path, 'old\ntéxt\n', { mode: 0o640 });
    fs.utimesSync(path, 1000, 1000);
  };
  const tree = (path) => {
    for (const folder of ['', '/a', '/a/deep', '/b']) fs.mkdirSync(path + folder, 0o750);
    for (const name of ['a/deep/f', 'b/g', 'h']) file(`${path}/${name}`);
    fs.symlinkSync('b', `${path}/link`);
    fs.symlinkSync('nowhere', `${path}/loose`);
  };
  const link = (make) => (path) => {
    make(`${path}-target`);
    fs.symlinkSync('x-target', path);
  };
  /** With no siblings, what a failure leaves does not depend on the order of a listing. */
  const branch = (path) => {
    fs.mkdirSync(`${path}/b`, { recursive: true });
    file(`${path}/b/g`);
  };
  const guarded = (make, below, mode) => (path) => {
    make(path);
    fs.chmodSync(path + below, mode);
  };
  const nothing = () => {};
  const plain = {
    missing: nothing,
    file,
    'empty file': (path) => fs.writeFileSync(path, ''),
    'empty folder': (path) => fs.mkdirSync(path),
    tree,
    'link to file': link(file),
    'link to tree': link(tree),
    'link to nothing': link(nothing),
    'link to itself': (path) => fs.symlinkSync('x', path),
    'read-only file': guarded(file, '', 0o400),
    'unreadable file': guarded(file, '', 0),
    'tree with a read-only folder': guarded(branch, '/b', 0o500),
    'tree with a closed folder': guarded(branch, '/b', 0),
    'hard link': (path) => fs.linkSync(path.replace(/x$/, 'other'), path),
  };
  const starts = Object.entries(plain).map(([name, make]) => ({ name, make, spell: (path) => path }));
  const spelled = (how, spell, names) => {
    for (const name of names) starts.push({ name: `${name}, ${how}`, make: plain[name], spell });
  };
  spelled('slash', (path) => `${path}/`, ['missing', 'file', 'tree', 'link to tree']);
  spelled('below', (path) => `${path}/p/q`, ['missing', 'file', 'link to nothing']);
  spelled('inside it', (path) => `${path}/b/g`, ['tree with a read-only folder', 'tree with a closed folder']);
  spelled('dots', (path) => `${path}/../y`, ['missing', 'empty folder']);
  spelled('Buffer', (path) => Buffer.from(path), ['missing', 'file', 'tree']);
  spelled('bytes', (path) => new TextEncoder().encode(path), ['file']);
  spelled('URL', pathToFileURL, ['missing', 'file', 'tree']);
  spelled('relative', (path) => path.split('/').slice(-2).join('/'), ['missing', 'file', 'tree']);
  spelled('NUL', (path) => `${path}\0`, ['missing']);
  return { starts, file };
}

/** Each runs on every start, or with `few` on three. `other` is a file beside `x`. */
function listCases(fs, { Readable }, { once }) {
  const cases = [];
  const add = (name, run, few = false) => cases.push({ name, run, few });
  const byStyle = {
    sync: (name, args) => fs[`${name}Sync`](...args),
    promise: (name, args) => fs.promises[name](...args),
    callback(name, args) {
      const settle = {};
      const result = new Promise((resolve, reject) => Object.assign(settle, { resolve, reject }));
      fs[name](...args, (error, value) => (error ? settle.reject(error) : settle.resolve(value)));
      return result;
    },
  };
  const show = (args) =>
    JSON.stringify(args, (_, value) => (typeof value === 'function' || value === undefined ? String(value) : value));
  const fill = (args, paths) => args.map((arg) => (typeof arg === 'function' ? arg(paths) : arg));
  const [X, OTHER] = [({ x }) => x, ({ other }) => other];
  /** `usual` argument lists meet every start, and `rare` ones a few. */
  const inEachStyle = (name, usual, rare = [], then = (value) => value) => {
    if (!fs[name]) return;
    for (const [style, call] of Object.entries(byStyle)) {
      for (const args of [...usual, ...rare]) {
        const run = (paths) => {
          const result = call(name, fill(args, paths));
          return result instanceof Promise ? result.then(then) : then(result);
        };
        add(`${style} ${name} ${show(args)}`, run, rare.includes(args));
      }
    }
  };
  const each = (before, values) => values.map((value) => [...before, value]);
  const collect = async (source) => {
    const all = [];
    for await (const one of source) all.push(one);
    return all;
  };
  const aborted = () => ({ signal: AbortSignal.abort('why') });
  const live = () => ({ signal: new AbortController().signal });
  const odd = [
    null,
    7,
    'nonsense',
    { encoding: 'nonsense' },
    { signal: 1 },
    { signal: null },
    { flag: 'q' },
    { flag: '' },
  ];

  const writeOptions = [
    ...odd,
    ...['hex', 'buffer', 'utf16le', aborted, live, { flag: 'r' }, { flag: 'r+' }, { flag: 'ax' }, { flag: 65 }],
    ...[{ flag: null }, { mode: 0o600 }, { mode: '600' }, { mode: 'rw' }, { mode: -1 }, { mode: null }],
    ...[{ flush: true }, { flush: 1 }, { flush: true, encoding: 'utf8' }],
  ];
  const data = [
    ...[
      '',
      7,
      null,
      {},
      () => Buffer.alloc(0),
      () => new Uint16Array([1, 2, 3]).subarray(1),
      () => Buffer.alloc(600_000),
    ],
    ...[['a', 'b'], ['a', 7], [], () => Readable.from(['a', Buffer.from('b')])],
    async function* () {
      yield 'a';
      throw Object.assign(new Error(), { code: 'MINE' });
    },
  ];
  for (const name of ['writeFile', 'appendFile']) {
    const rare = [...each([X, 'ab'], writeOptions), ...each([X], data)];
    inEachStyle(name, each([X, 'new'], [undefined, { flag: 'wx' }]), rare);
  }
  add('writeFile from a file', ({ x, other }) => fs.promises.writeFile(x, fs.createReadStream(other)), ['missing']);
  add('writeFile aborted between chunks', ({ x }) => {
    const stop = new AbortController();
    function* chunks() {
      yield 'a';
      stop.abort();
      yield 'b';
    }
    return fs.promises.writeFile(x, chunks(), { signal: stop.signal });
  });
  const readOptions = [...odd, 'hex', 'buffer', aborted, live, { flag: 'a+' }, { flag: 'w' }, { flag: null }];
  inEachStyle('readFile', each([X], [undefined, 'utf8']), each([X], readOptions));
  inEachStyle('truncate', [[X], [X, 2]], each([X], [20, -1, 1.5, '2', null]));
  inEachStyle(
    'copyFile',
    [...each([OTHER, X], [undefined, 1]), ...each([X, OTHER], [0]), [X, ({ other }) => `${other}-new`, 1], [X, X]],
    [...each([OTHER, X], [2, 3, 4, 8, -1, 1.5, '1', null]), [OTHER, 7]],
  );
  const cpOptions = [
    ...[
      { force: false },
      { preserveTimestamps: true },
      { mode: 1 },
      { mode: 2 },
      { mode: 9 },
      { force: undefined },
      null,
    ],
    ...[{ filter: () => false }, { filter: (from) => !from.endsWith('h'), recursive: true }, { filter: 1 }],
    ...[
      { dereference: true, verbatimSymlinks: true },
      { verbatimSymlinks: true, recursive: true },
    ],
  ];
  const NEW = ({ other }) => `${other}-new`;
  inEachStyle(
    'cp',
    [
      ...each([OTHER, X], [undefined, { force: false, errorOnExist: true }, { dereference: true }]),
      ...each([X, NEW], [undefined, { recursive: true }]),
    ],
    [...each([OTHER, X], cpOptions), ...each([X, NEW], cpOptions), [X, X]],
  );
  const trees = [
    { recursive: true, mode: 0o700 },
    { recursive: true, mode: '700' },
    { recursive: true, mode: 'x' },
    { recursive: true, mode: null },
  ];
  inEachStyle('mkdir', each([X], [{ recursive: true }]), each([X], [...trees, { recursive: 1 }, 0o700, null]));
  const rmOptions = [
    ...[null, 'x', [], { recursive: 1 }, { force: undefined }, { recursive: true, maxRetries: -1 }],
    ...[
      { recursive: true, maxRetries: 2, retryDelay: 1 },
      { recursive: true, retryDelay: 'x' },
      { recursive: true, force: 1 },
    ],
  ];
  const forced = { recursive: true, force: true };
  inEachStyle('rm', each([X], [undefined, { force: true }, { recursive: true }, forced]), each([X], rmOptions));
  inEachStyle('rmdir', each([X], [undefined, { recursive: true }]), each([X], [forced, ...rmOptions]));
  inEachStyle(
    'readdir',
    each([X], [{ recursive: true }, { recursive: true, withFileTypes: true }]),
    each(
      [X],
      [undefined, { recursive: 1 }, { recursive: true, encoding: 'buffer' }, { recursive: true, encoding: 'hex' }],
    ),
  );
  inEachStyle('realpath', [[X]], [...each([X], ['buffer', 'hex', 'nonsense', 7]), [({ x }) => `${x}/link/g`]]);
  add('realpathSync.native', ({ x }) => fs.realpathSync.native(x));
  add('realpath.native', ({ x }) => new Promise((done) => fs.realpath.native(x, (error, path) => done(error ?? path))));

  // Plain Node lists these in the filesystem's order.
  const sorted = (entries) => entries.map((one) => `${one.parentPath}/${one.name} ${one.isDirectory()}`).sort();
  const opendirOptions = each([X], [{ recursive: true }, { bufferSize: 1 }, 'hex', 'nonsense']);
  inEachStyle('opendir', [[X]], opendirOptions, async (dir) => sorted(await collect(dir)));
  add('Dir, by hand', async ({ x }) => {
    const dir = fs.opendirSync(x);
    const read = [dir.readSync(), await dir.read(), await new Promise((done) => dir.read((_, entry) => done(entry)))];
    dir.closeSync();
    return [read.map(Boolean), await dir.read().catch((error) => error), await dir.close().catch((error) => error)];
  });
  add('Dir lists at its first read', async ({ x }) => {
    const dir = fs.opendirSync(x);
    fs.writeFileSync(`${x}/late`, '');
    return sorted(await collect(dir));
  });
  const names = async (found) => (await collect(found)).map(String).sort();
  inEachStyle('glob', [], [[({ x }) => `${x}/**`], ['*/*', ({ x }) => ({ cwd: x })]], names);
  add('existsSync', ({ x }) => fs.existsSync(x));
  add('exists', ({ x }) => new Promise((done) => fs.exists(x, done)));
  add('lchmod', ({ x }) => fs.promises.lchmod(x, 0o600), true);
  for (const [style, make] of Object.entries({
    sync: fs.mkdtempDisposableSync,
    promise: fs.promises.mkdtempDisposable,
  })) {
    if (!make) continue;
    add(
      `${style} mkdtempDisposable`,
      async ({ x }) => {
        const made = await make(`${x}/`);
        fs.writeFileSync(`${made.path}/f`, '');
        await made.remove();
        await (made[Symbol.dispose] ?? made[Symbol.asyncDispose])();
        return Reflect.ownKeys(made).length;
      },
      ['tree'],
    );
  }
  /** Waits for the close too, which comes after an error. */
  const closed = (stream) =>
    new Promise((done) => {
      const seen = [];
      stream.on('error', (error) => seen.push(error)).on('data', (chunk) => seen.push(chunk));
      stream.on('close', () => done(seen));
    });
  add('createReadStream', ({ x }) => closed(fs.createReadStream(x, { start: 1 })));
  for (const flags of ['w', 'wx']) {
    add(`createWriteStream ${flags}`, ({ x }) => closed(fs.createWriteStream(x, { flags, flush: true }).end('new')));
  }
  if (fs.Utf8Stream) {
    add(
      'Utf8Stream',
      ({ x }) => {
        const stream = new fs.Utf8Stream({ dest: x });
        stream.write('new');
        stream.end();
        return once(stream, 'close');
      },
      ['missing', 'file'],
    );
  }

  const onDescriptor = { readFile: [], writeFile: ['new', { flush: true }], appendFile: ['new'], truncate: [2] };
  const onHandle = {
    readFile: async (handle) => [await handle.read(Buffer.alloc(2)), await handle.readFile('utf8')],
    'readFile, aborted': (handle) => handle.readFile(aborted()),
    writeFile: (handle) => handle.writeFile('new', { flush: true }),
    'writeFile of chunks': (handle) => handle.writeFile(['a', 'b']),
    'writeFile of nonsense': (handle) => handle.writeFile(7),
    appendFile: (handle) => handle.appendFile('6162', 'hex'),
    'single calls': async (handle) => [await handle.truncate(2), await handle.chmod(0o600), (await handle.stat()).size],
    'close during writeFile': (handle) => Promise.all([handle.writeFile(['a', 'b']), handle.close()]),
    'close during a write': (handle) => Promise.all([handle.write('a'), handle.close(), handle.close()]),
    'write during close': (handle) => Promise.all([handle.close(), handle.write('a').catch((error) => error.code)]),
    'use after close': (handle) => handle.close().then(() => handle.readFile()),
    asyncDispose: (handle) => handle[Symbol.asyncDispose]().then(() => handle.fd),
    readLines: (handle) => collect(handle.readLines()),
    createReadStream: (handle) => closed(handle.createReadStream()),
    createWriteStream: (handle) => closed(handle.createWriteStream().end('new')),
    async 'close under a stream'(handle) {
      const stream = handle.createReadStream({ highWaterMark: 1 }).on('error', () => {});
      await new Promise((done) => stream.once('data', () => done(handle.close())).once('close', done));
    },
  };
  for (const flag of ['r', 'r+', 'a+']) {
    const addOnHandle = (name, use) => {
      const run = async ({ x }) => {
        const handle = await fs.promises.open(x, flag);
        try {
          return await use(handle);
        } finally {
          await handle.close();
        }
      };
      add(`handle ${flag} ${name}`, run, ['file']);
    };
    for (const [name, use] of Object.entries(onHandle)) addOnHandle(name, use);
    for (const options of [undefined, { type: 'bytes' }]) {
      addOnHandle(`readableWebStream ${show(options)}`, (handle) => collect(handle.readableWebStream(options)));
    }
    for (const [name, args] of Object.entries(onDescriptor)) {
      for (const [style, call] of Object.entries(byStyle)) {
        addOnHandle(`${style} ${name} of it`, (handle) => call(name, [handle, ...args]));
        addOnHandle(`${style} ${name} of its number`, (handle) => call(name, [handle.fd, ...args]));
      }
    }
  }
  // Last, since a Blob closes its file some time after it has been read.
  add(
    'openAsBlob',
    async ({ x }) => {
      const blob = await fs.openAsBlob(x);
      return [blob.size, await blob.text(), await blob.slice(1, 3).text()];
    },
    ['missing', 'file'],
  );
  return cases;
}

/** `plain`; `tapped`; `queued`, with one asynchronous call at a time as in a search; `marked`, the same for strace. */
async function runCases(require, [mode, root, intercept]) {
  const fs = require('node:fs');
  const real = { ...fs };
  const steps = mode === 'plain' ? undefined : require(`${intercept}/steps.js`);
  if (steps) require(`${intercept}/install.js`).installInterception();
  const { starts, file } = listStarts(real, require('node:url').pathToFileURL);
  const mark = (word) => mode === 'marked' && real.existsSync(`/mark/${word}`);

  const watch = (dir, names) => {
    const waiting = [];
    let inFlight = 0;
    const admit = () => setImmediate(() => inFlight === 0 && waiting.length > 0 && [waiting.shift()(), admit()]);
    steps.setScope(dir);
    steps.addTap({
      before() {
        inFlight++;
        mark('step');
      },
      after({ name }) {
        mark('stepped');
        inFlight--;
        names.push(name);
        admit();
      },
    });
    if (mode !== 'tapped')
      steps.setTurnstile({ admit: (start) => [waiting.push(start), admit()], release: (proceed) => proceed() });
  };
  /** By the lowest free numbers, since after setuid a process may not list its own. */
  const listFreeDescriptors = () => {
    const fds = [0, 1, 2].map(() => real.openSync('/dev/null'));
    for (const fd of fds) real.closeSync(fd);
    return fds;
  };
  // One of Node's own threads may have a file of /proc or /sys open for a moment.
  const isOnOurDisk = (fd) => {
    try {
      return real.fstatSync(fd).dev === real.statSync(root).dev;
    } catch {
      return false;
    }
  };
  const describeValue = (_, value) => {
    if (value instanceof Error)
      return [value.name, value.code, value.syscall, value.errno, value.path, value.dest, value.cause].join(' ');
    if (value instanceof fs.Dirent) return `${value.parentPath} ${value.name} ${value.isDirectory()}`;
    return value instanceof ArrayBuffer || value?.constructor === Uint8Array
      ? `${value.constructor.name} ${Buffer.from(value)}`
      : value;
  };
  const describeTree = (path) => {
    const stats = real.lstatSync(path);
    const head = `${path} ${stats.mode.toString(8)}`;
    if (stats.isSymbolicLink()) return `${head} -> ${real.readlinkSync(path)}`;
    real.chmodSync(path, stats.mode | 0o700);
    if (stats.isDirectory())
      return [head, ...real.readdirSync(path).map((name) => describeTree(`${path}/${name}`))].join('; ');
    return `${head} ${stats.nlink} ${stats.size} ${stats.mtimeMs < 1e9 ? 'aged' : 'fresh'} ${real.readFileSync(path, 'latin1').slice(0, 20)}`;
  };

  process.chdir(root);
  // Root is refused nothing.
  if (process.getuid() === 0) {
    real.chownSync(root, 65534, 65534);
    process.setgid(65534);
    process.setuid(65534);
  }
  const results = {};
  let label: string | undefined;
  let count = 0;
  // Some of Node's own callback forms end this way.
  let onUncaught = (_) => {};
  process.on('uncaughtException', (error) => onUncaught({ uncaught: error }));
  process.on('exit', () => real.writeFileSync(`${root}/results.json`, JSON.stringify({ results, hung: label })));
  for (const { name, run, few } of listCases(fs, require('node:stream'), require('node:events'))) {
    const only = Array.isArray(few) ? few : (few || mode === 'marked') && ['missing', 'file', 'tree'];
    for (const start of starts.filter((one) => !only || only.includes(one.name))) {
      label = `${name} on ${start.name}`;
      // Where cpSync is C++, this aborts the process.
      if (
        /^sync cp .* on (link to nothing|link to itself|tree with a closed)/.test(label) &&
        !process.version.startsWith('v20.')
      )
        continue;
      if (label in results) throw new Error(`${label} is there twice`);
      const dir = `${root}/case-${count++}`;
      real.mkdirSync(dir);
      file(`${dir}/other`);
      start.make(`${dir}/x`);
      const free = listFreeDescriptors();
      const names = [];
      if (steps) watch(dir, names);
      mark(`case/${count - 1}`);
      let how = 'threw';
      let value: unknown;
      try {
        const result = run({ x: start.spell(`${dir}/x`), other: `${dir}/other` });
        how = 'failed';
        value = await Promise.race([result, new Promise((_, reject) => (onUncaught = reject))]);
        how = 'gave';
      } catch (error) {
        value = error;
      }
      mark('end');
      steps?.setScope(undefined);
      const leaked =
        /^(sync|callback|promise) /.test(name) && listFreeDescriptors()[2] !== free[2] && free.some(isOnOurDisk);
      const outcome = `${JSON.stringify(value, describeValue)}${leaked ? ', leaking' : ''} leaving ${describeTree(dir)}`;
      results[label] = { how, outcome: outcome.replaceAll(dir, '.'), names };
      real.rmSync(dir, { recursive: true });
    }
  }
  label = undefined;
}

const PROGRAM = `${listStarts}\n${listCases}\n(${runCases})(require, process.argv.slice(2)).catch(console.error);`;
const INTERCEPT = compiled('harness/worker/node/intercept');

type Results = Record<string, { how: string; outcome: string; names: string[] }>;

/** In memory if possible: on a disk the thousands of trees take several times as long. */
function makeRoot(): string {
  if (!existsSync('/dev/shm')) return tempDir();
  const root = mkdtempSync('/dev/shm/lockrace-test-');
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  return root;
}

async function runOn(node: string, mode: string, root: string, wrapper: string[] = []): Promise<Results> {
  const [program, ...args] = [
    ...wrapper,
    node,
    '--no-warnings',
    writeTemp('cases.cjs', PROGRAM),
    mode,
    root,
    INTERCEPT,
  ];
  const { stderr } = await execa(program, args, { env: { UV_USE_IO_URING: '0' } });
  const { results, hung } = JSON.parse(readFileSync(join(root, 'results.json'), 'utf8'));
  expect(hung, `the case that hung when ${mode} ${stderr}`).toBeUndefined();
  return results;
}

/** LOCKRACE_TEST_NODES lists executables, as PATH does folders. Otherwise they are where .ci/run puts them. */
function findNodes(): string[] {
  const { LOCKRACE_TEST_NODES, LOCKRACE_CACHE, XDG_CACHE_HOME } = process.env;
  if (LOCKRACE_TEST_NODES) return LOCKRACE_TEST_NODES.split(delimiter);
  const cache = LOCKRACE_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'lockrace');
  const others = ['20', '22', '24'].filter((major) => !process.versions.node.startsWith(`${major}.`));
  const installed = others.map((major) => join(cache, 'node', major, 'bin/node'));
  return [process.execPath, ...installed.filter((node) => !lacks(`${node} (see .ci/install-nodes)`, existsSync(node)))];
}

/** The steps that stand for several system calls, and the cases that may make them. */
const LEFT_WHOLE = {
  cp: /^sync cp (?!\["[^"]*other","[^"]*x",("undefined"|.*errorOnExist.*)\] on (missing|file)$)/,
  copyFile: / copyFile .*,(4|8|-1|1\.5|"1"|7)\]/,
  openAsBlob: /^openAsBlob/,
  readBlob: /^openAsBlob/,
  readdirRecursive: /opendir .*recursive|readdir .*("recursive":1|"buffer"|Buffer$|bytes$)/,
  readFile: /"buffer"/,
  truncate: /,(1\.5|"2"|null)\]/,
  rm: /^sync rm(dir)? .*(link|closed folder, inside it)/,
};

const NOT_INTERCEPTED = {
  'touches no file': 'Dirent Stats _toUnixTimestamp unwatchFile handle.getAsyncId handle.constructor',
  'is made by opendir': 'Dir',
  'calls the public functions': `exists glob globSync promises.glob lchmod lchmodSync createReadStream createWriteStream
    ReadStream WriteStream FileReadStream FileWriteStream Utf8Stream`,
  "calls the handle's methods": 'handle.readLines handle.createReadStream handle.createWriteStream',
  'waits for a change, and makes none': 'watch watchFile promises.watch',
};

const LIST_UNTOUCHED = `const fs = require('node:fs'), [intercept, dir] = process.argv.slice(1);
const homes = { '': fs, 'promises.': fs.promises, 'realpath.': fs.realpath, 'realpathSync.': fs.realpathSync };
const before = Object.entries(homes).flatMap(([prefix, home]) => Object.entries(home).map((one) => [prefix, ...one]));
require(intercept + '/install.js').installInterception();
require(intercept + '/steps.js').setScope(dir);
Object.assign(homes, { 'realpath.': fs.realpath, 'realpathSync.': fs.realpathSync });
const same = before.filter(([prefix, key, value]) => typeof value === 'function' && homes[prefix][key] === value);
fs.promises.open(dir).then((handle) => {
  const inherited = Object.getOwnPropertyNames(Object.getPrototypeOf(handle))
    .filter((key) => typeof handle[key] === 'function' && !Object.hasOwn(handle, key));
  console.log([...same.map(([prefix, key]) => prefix + key), ...inherited.map((key) => 'handle.' + key)].join(' '));
  return handle.close();
});`;

describe.each(findNodes())('%s', (node) => {
  test('intercepted calls give what plain ones give, and leave the same tree', async () => {
    const root = makeRoot();
    const plain = await runOn(node, 'plain', root);
    expect(Object.keys(plain).length).toBeGreaterThan(3000);
    const differences: string[] = [];
    for (const mode of ['tapped', 'queued']) {
      for (const [label, { how, outcome, names }] of Object.entries(await runOn(node, mode, root))) {
        const real = plain[label];
        // A call that waited for its turn can no longer throw, so its bad arguments reach the callback.
        const isLate = mode === 'queued' && label.startsWith('callback') && real.how === 'threw' && how === 'failed';
        if ((how !== real.how && !isLate) || outcome !== real.outcome) {
          differences.push(`${mode} ${label}\n  ours ${how} ${outcome}\n  Node ${real.how} ${real.outcome}`);
        }
        const isRefused = /^"(Type|Range)Error/.test(outcome);
        const whole = names.filter((name) => opOf(name) === 'compound' && !LEFT_WHOLE[name]?.test(label));
        if (whole.length > 0 && !isRefused) differences.push(`${mode} ${label}\n  did not split ${whole}`);
      }
    }
    expect(differences.slice(0, 20)).toEqual([]);
  });

  test('each function of node:fs is intercepted, or known not to need it', async () => {
    const { stdout } = await execa(node, ['-e', LIST_UNTOUCHED, INTERCEPT, tempDir()]);
    const excused = Object.values(NOT_INTERCEPTED).flatMap((names) => names.split(/\s+/));
    expect(stdout).toContain('createReadStream');
    expect(stdout.split(' ').filter((name) => !excused.includes(name))).toEqual([]);
  });

  test.skipIf(lacks('strace', works('strace', '-o', '/dev/null', 'true')))(
    'no system call falls between steps',
    async () => {
      const log = join(tempDir(), 'strace');
      const strace = ['strace', '-f', '--seccomp-bpf', '-y', '-o', log, '-e', 'trace=%file,%desc'];
      const labels = Object.keys(await runOn(node, 'marked', makeRoot(), strace));
      const strays = new Set<string>();
      let [label, open, inSteps] = ['', 0, 0];
      for (const line of readFileSync(log, 'utf8').split('\n')) {
        const [, word, index] = /"\/mark\/(\w+)\/?(\d*)"/.exec(line) ?? [];
        if (word === 'case' || word === 'end') label = word === 'case' ? labels[index] : '';
        else if (word) open += word === 'step' ? 1 : -1;
        else if (!label || !line.includes('/case-')) continue;
        else if (open > 0) inSteps++;
        // Closing a Dir or a Blob's file changes nothing that another process can see.
        else if (!(/^\d+ +close\(/.test(line) && /opendir|Dir|cp |Blob/.test(label))) strays.add(`${label}: ${line}`);
      }
      expect(inSteps).toBeGreaterThan(3000);
      expect([...strays].slice(0, 20)).toEqual([]);
    },
  );
});
