// Saves the worker's bytecode for worker/cached-main.ts. Only what a usual trial runs is compiled: all of it would cost
// each worker a tenth more time to start and a tenth more memory. So a worker is put through such a trial first.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

/** V8 refuses bytecode that was saved under other flags, so this worker may change none. */
const REHEARSE = `const [fs, v8, vm] = ['fs', 'v8', 'vm'].map(require), file = process.argv[1];
v8.setFlagsFromString = () => {};
const script = new vm.Script(fs.readFileSync(file + '.wrapped', 'utf8'));
script.runInThisContext()(require);
process.stdin.resume().on('end', () => {
  fs.writeFileSync(file + '.bytecode', script.createCachedData());
  process.exit();
});`;

/**
 * @param {string} module
 * @param {string} dir
 * @returns {[command: string, args: unknown][]}
 */
function listOrders(module, dir) {
  const host = { machineId: 'machine', bootId: 'boot' };
  return [
    ['load', { module, isOurs: true }],
    ['configure', { module, leaseMs: 300, renewMs: 100, watchMs: 100, host, options: {} }],
    ['join', [dir, 'rehearsal']],
    ['trace', {}],
    ['attempt', { at: 0 }],
    ['watch', { delayMs: 0 }],
    ['halt', {}],
    ['leave', {}],
  ];
}

/**
 * @param {string} file
 * @returns {void}
 */
function wrap(file) {
  const body = readFileSync(file, 'utf8')
    .replaceAll('await import(', 'await importModule(')
    // For a default import esbuild copies every export, at a cost of a millisecond a worker.
    .replace(/__toESM\((require\("node:[\w/]+"\)), 1\)/g, '{ default: $1 }');
  writeFileSync(`${file}.wrapped`, `(function (require, importModule) {${body}\n})`);
}

/**
 * @param {string} dist With the bundles in it.
 * @returns {Promise<void>}
 */
export async function saveBytecode(dist) {
  const file = join(dist, 'harness/worker/main.cjs');
  wrap(file);
  const dir = mkdtempSync(join(tmpdir(), 'lockrace-build-'));
  const worker = spawn(process.execPath, ['-e', REHEARSE, file], { stdio: ['pipe', 2, 2, 'pipe', 'pipe'] });
  const exited = once(worker, 'exit');
  /** @type {(fd: number) => import('node:net').Socket} */
  const pipe = (fd) => /** @type {import('node:net').Socket} */ (worker.stdio[fd]).on('error', () => {});
  const [input, commands, reports] = [pipe(0), pipe(3), pipe(4)];
  const orders = ['stat-then-create', 'lease'].flatMap((lock) => listOrders(join(dist, `locks/${lock}.cjs`), dir));
  const giveNext = () => {
    const order = orders.shift();
    if (order) commands.write(`${JSON.stringify([[1, ...order]])}\n`);
    else input.end();
  };
  createInterface(reports)
    .on('error', () => {})
    .on('line', (line) => line.includes('"type":"reply"') && giveNext());
  giveNext();
  const [status] = await exited;
  rmSync(dir, { recursive: true, force: true });
  if (status !== 0) throw new Error('the worker could not be precompiled');
}
