// Installs and compiles when, and only when, what is on disk no longer matches the sources.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const root = resolve(fileURLToPath(import.meta.url), '../../..');
const dist = join(root, 'dist');
const STAMP = '.sources';

/** @type {(path: string) => string | undefined} */
const readIfPresent = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);

/** @returns {boolean} */
function isInstalled() {
  const { packages } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
  return Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies }).every((name) => {
    const installed = readIfPresent(join(root, 'node_modules', name, 'package.json'));
    return installed !== undefined && JSON.parse(installed).version === packages[`node_modules/${name}`].version;
  });
}

/** @returns {string[]} */
function listSources() {
  return ['harness', 'locks', 'experiments']
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file)),
    )
    .filter((file) => /^[^.]+(\.d)?\.\w+$/.test(file) && !file.startsWith(join('harness', 'testing')))
    .sort();
}

/**
 * Contents, not times: a checkout or an editor can give changed text an old time.
 * @returns {string}
 */
function hashSources() {
  const hash = createHash('sha256');
  for (const file of [...listSources(), 'tsconfig.json', 'package-lock.json']) {
    hash.update(`${file}\0`).update(readFileSync(join(root, file)));
  }
  return hash.digest('hex');
}

/** @returns {void} */
function install() {
  console.error('lockrace: installing dependencies');
  const args = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  const { status } = spawnSync('npm', args, {
    cwd: root,
    stdio: ['ignore', 2, 2],
    shell: process.platform === 'win32',
  });
  if (status !== 0) throw new Error('npm ci failed; its reason is above');
}

/**
 * @param {string} hash
 * @returns {Promise<void>}
 */
async function compile(hash) {
  console.error('lockrace: compiling');
  const staging = `${dist}.new`;
  rmSync(staging, { recursive: true, force: true });
  const tsc = [join(root, 'node_modules/typescript/bin/tsc'), '--outDir', staging];
  if (spawnSync(process.execPath, tsc, { cwd: root, stdio: ['ignore', 2, 2] }).status !== 0) {
    rmSync(staging, { recursive: true, force: true });
    throw new Error('the sources do not compile; the errors are above');
  }
  for (const asset of listSources().filter((file) => !/\.(ts|mjs)$/.test(file))) {
    cpSync(join(root, asset), join(staging, asset));
  }
  await (await import('./bundle.mjs')).bundle(staging);
  chmodSync(join(staging, 'harness/main.js'), 0o755);
  writeFileSync(join(staging, STAMP), hash);
  rmSync(dist, { recursive: true, force: true });
  renameSync(staging, dist);
}

/**
 * Keeps two first runs from building at once. An abstract socket is a lock that dies with its holder.
 * @returns {Promise<() => void>}
 */
async function takeBuildLock() {
  if (process.platform !== 'linux') return () => {};
  const { createServer } = await import('node:net');
  const name = `\0lockrace-build-${createHash('sha256').update(root).digest('hex').slice(0, 32)}`;
  for (;;) {
    const server = createServer();
    /** @type {NodeJS.ErrnoException | undefined} */
    const error = await new Promise((done) => server.once('error', done).listen(name, () => done(undefined)));
    if (error?.code !== 'EADDRINUSE') return () => void server.close();
    await sleep(200);
  }
}

/**
 * @param {{ install: boolean }} options
 * @returns {Promise<void>}
 */
export async function ensureBuilt(options) {
  const hash = hashSources();
  /** @type {() => boolean} */
  const isCompiled = () => readIfPresent(join(dist, STAMP)) === hash;
  /** @type {() => boolean} */
  const needsInstall = () => options.install && !isInstalled();
  if (isCompiled() && !needsInstall()) return;
  const release = await takeBuildLock();
  try {
    if (needsInstall()) install();
    if (!isCompiled()) await compile(hash);
  } finally {
    release();
  }
}
