// Picks what the guest needs out of Debian's unpacked files. Debian's own busybox and loader do the work, so the
// machine needs no further tools.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';

export const CONTENTS = {
  suite: 'bookworm',
  packages: ['busybox-static', 'nfs-kernel-server', 'nfs-common', 'rpcbind', 'iproute2', 'e2fsprogs', 'netbase'],
  programs: [
    ...['sbin/mount.nfs', 'sbin/rpcbind', 'sbin/rpc.statd', 'sbin/sm-notify', 'sbin/mke2fs', 'bin/ip'],
    ...['usr/sbin/exportfs', 'usr/sbin/nfsdcld', 'usr/sbin/rpc.mountd', 'usr/sbin/rpc.nfsd'],
  ],
  files: ['bin/busybox', 'etc/netconfig', 'etc/services', 'etc/protocols', 'etc/rpc', 'etc/mke2fs.conf'],
  folders: ['proc', 'sys', 'dev', 'run', 'srv', 'tmp', 'var/lib/nfs', 'var/run'],
  texts: {
    'etc/passwd': 'root:x:0:0::/:/bin/sh\n_rpc:x:100:100::/:/bin/false\nstatd:x:101:100::/:/bin/false\n',
    'etc/hosts': '127.0.0.1 localhost\n',
    'etc/nsswitch.conf': 'hosts: files\n',
  },
};

export const LOADER = 'lib/x86_64-linux-gnu/ld-linux-x86-64.so.2';

/** The kernel's modules: where they are, and which to load. */
export interface Modules {
  folder: string;
  names: readonly string[];
}

function place(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  copyFileSync(from, to);
}

/** Makes Debian's loader use Debian's libraries. */
export function loaderArgs(root: string): string[] {
  const libraries = ['lib', 'usr/lib'].map((folder) => join(root, folder, 'x86_64-linux-gnu'));
  return ['--inhibit-cache', '--library-path', libraries.join(':')];
}

async function addPrograms(root: string, tree: string): Promise<void> {
  place(join(root, LOADER), join(tree, 'lib64', basename(LOADER)));
  for (const program of CONTENTS.programs) {
    place(join(root, program), join(tree, 'tools', basename(program)));
    const { stdout } = await execa(join(root, LOADER), [...loaderArgs(root), '--list', join(root, program)]);
    for (const [, name = '', path = ''] of stdout.matchAll(/^\s*(lib\S+) => (.+) \(0x/gm)) {
      place(path, join(tree, 'lib', name));
    }
  }
}

/** Numbered so that each comes after those it depends on, and unpacked here, where that is quick. */
async function addModules(root: string, { folder, names }: Modules, tree: string): Promise<void> {
  const paths = new Map(
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((path) => [
      /([^/]+)\.ko(\.xz)?$/.exec(path)?.[1],
      join(folder, path),
    ]),
  );
  const added = new Set<string>();
  const add = async (name: string): Promise<void> => {
    if (added.has(name)) return;
    const path = paths.get(name);
    if (!path) throw new Error(`Debian's kernel has no module ${name}`);
    const { stdout } = await execa(join(root, 'bin/busybox'), [path.endsWith('.xz') ? 'xzcat' : 'cat', path], {
      encoding: 'buffer',
      stripFinalNewline: false,
    });
    const depends = /\0depends=([\w,-]*)\0/.exec(Buffer.from(stdout).toString('latin1'))?.[1] ?? '';
    for (const other of depends.split(',').filter(Boolean)) await add(other);
    writeFileSync(join(tree, 'modules', `${String(added.size).padStart(2, '0')}-${name}.ko`), stdout);
    added.add(name);
  };
  mkdirSync(join(tree, 'modules'));
  for (const name of names) await add(name);
}

/** `tree` is a new folder to assemble it in. */
export async function writeInitramfs(
  root: string,
  modules: Modules,
  init: string,
  tree: string,
  file: string,
): Promise<void> {
  for (const folder of CONTENTS.folders) mkdirSync(join(tree, folder), { recursive: true });
  for (const path of CONTENTS.files) place(join(root, path), join(tree, path));
  for (const [path, text] of Object.entries(CONTENTS.texts)) writeFileSync(join(tree, path), text);
  writeFileSync(join(tree, 'init'), readFileSync(init), { mode: 0o755 });
  await addPrograms(root, tree);
  await addModules(root, modules, tree);
  await execa(join(root, 'bin/busybox'), ['sh', '-c', 'chmod -R a+rX . && find . | cpio -o -H newc -R 0:0'], {
    cwd: tree,
    stdout: { file },
    buffer: { stdout: false },
  });
}
