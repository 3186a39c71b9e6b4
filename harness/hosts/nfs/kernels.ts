// The two builds of Debian's 6.12 kernel that a guest can boot, and how each is made ready to start.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { UsageError } from '../../support/errors.ts';
import { LOADER, loaderArgs } from './contents.ts';

export type KernelKind = 'qemu' | 'uml';

export interface Kernel {
  suite: string;
  /** Gives the newest. */
  package: string;
  /** Matches the package that holds the kernel itself. */
  exactPackage: RegExp;
  /** Whatever else writing the kernel takes. */
  helpers: string[];
  moduleFolder: string;
  modules: string[];
  downloadMb: number;
  /** `root` has its packages unpacked. */
  write(root: string, image: string): void | Promise<void>;
}

const COMMON_MODULES = ['overlay', 'brd', 'veth', 'bridge', 'nfsd', 'nfsv3', 'nfsv4'];

/** Unpacked, since an emulated processor would spend seconds on that at every boot. */
async function writeQemuKernel(root: string, image: string): Promise<void> {
  const name = readdirSync(join(root, 'boot')).find((one) => one.startsWith('vmlinuz-')) ?? 'vmlinuz';
  const packed = readFileSync(join(root, 'boot', name));
  // By the x86 boot protocol: the count of set-up sectors, then the payload's offset and length. Its size follows it.
  const start = (packed.readUInt8(0x1f1) + 1) * 512 + packed.readUInt32LE(0x248);
  const input = packed.subarray(start, start + packed.readUInt32LE(0x24c) - 4);
  const unpack = [join(root, 'usr/bin/zstd'), '-dq', '-o', join(image, 'kernel')];
  await execa(join(root, LOADER), [...loaderArgs(root), ...unpack], { input });
}

/**
 * It needs a newer C library than the machine may have, and cannot be started through a loader, which would move its
 * heap. So Debian's loader lies beside it, and it is made to name that one.
 */
function writeUmlKernel(root: string, image: string): void {
  const libraries = join(root, 'usr/lib/x86_64-linux-gnu');
  copyFileSync(join(libraries, basename(LOADER)), join(image, 'ld.so'));
  copyFileSync(join(libraries, 'libc.so.6'), join(image, 'libc.so.6'));
  const program = readFileSync(join(root, 'usr/bin/linux.uml'));
  const usual = `/lib64/${basename(LOADER)}`;
  program.write('./ld.so'.padEnd(usual.length, '\0'), program.indexOf(usual), 'latin1');
  writeFileSync(join(image, 'kernel'), program, { mode: 0o755 });
}

export const KERNELS: Record<KernelKind, Kernel> = {
  qemu: {
    suite: 'bookworm',
    // The smaller cloud kernel has no 9p.
    package: 'linux-image-6.12-amd64',
    exactPackage: /^linux-image-6\.12\.\d[\w.+-]*-amd64(-unsigned)?=/,
    helpers: ['zstd'],
    moduleFolder: 'lib/modules',
    modules: ['9pnet_virtio', '9p', 'crc32c_generic', 'ext4', ...COMMON_MODULES],
    downloadMb: 140,
    write: writeQemuKernel,
  },
  uml: {
    // Debian 12's is 6.1, on which flock still succeeds on a re-export.
    suite: 'trixie',
    package: 'user-mode-linux',
    exactPackage: /^user-mode-linux=/,
    helpers: [],
    moduleFolder: 'usr/lib/uml/modules',
    modules: COMMON_MODULES,
    downloadMb: 80,
    write: writeUmlKernel,
  },
};

/** Which kernel a value of --guest-kernel names. */
export function kindOfPackage(pin: string): KernelKind {
  const kind = (['uml', 'qemu'] as const).find((one) => KERNELS[one].exactPackage.test(pin));
  if (kind && /^[\w.+-]+=\d[\w.+:~-]*$/.test(pin)) return kind;
  throw new UsageError(
    `--guest-kernel needs the kernelPackage of a manifest, as user-mode-linux=VERSION or linux-image-6.12.N-amd64=VERSION; got "${pin}"`,
  );
}
