// The package as users install it. Every figure is measured on this, and never on the checkout.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { packageRoot } from '../support/package.ts';

/** What `npm run` sets, which would point the inner npm at this checkout. */
const OUTER = /^(npm_(package|lifecycle|command|config_(local_)?prefix)|INIT_CWD)/;

/** It lasts until this process exits. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'lockrace-bench-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true })).setMaxListeners(0);
  return folder;
}

async function install(): Promise<string> {
  const folder = scratchFolder();
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OUTER.test(name)));
  const npm = execa({ cwd: folder, env, extendEnv: false });
  await npm('npm', ['pack', packageRoot]);
  const [tarball] = readdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  await npm('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', `./${tarball}`]);
  return join(folder, 'node_modules/.bin/lockrace');
}

let installed: Promise<string> | undefined;

/** The path of its command. */
export function packedCommand(): Promise<string> {
  installed ??= install();
  return installed;
}
