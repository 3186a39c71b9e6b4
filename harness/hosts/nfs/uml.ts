// The guest as User-Mode Linux: the kernel is an ordinary process, and the guest's programs run on the real processor.
import { accessSync, constants, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { keepTo } from '../cores.ts';
import { describeMount } from '../machine.ts';
import { FIRST_PORT_FD, type GuestCommand, type GuestOptions, KERNEL_ARGS } from './guest-process.ts';

const SHARED_MEMORY = '/dev/shm';
/** Other guests take their memory from the same place. */
const ROOM_FOR_GUESTS = 4;
const NOISE = /umid|find_iomem|^Core dump limits|^(soft|hard) - |exec-shield gap|\.\.\.OK$/;

function canHoldMemory(folder: string, memoryMb: number): boolean {
  try {
    accessSync(folder, constants.W_OK);
    const { bavail, bsize } = statfsSync(folder);
    return bavail * bsize >= memoryMb * 2 ** 20 && !describeMount(folder).mountOptions.split(',').includes('noexec');
  } catch {
    return false;
  }
}

/** Its memory is an unnamed file that it maps and executes. One on a disk works too, but is written back now and then. */
function findMemoryFolder(memoryMb: number): string {
  if (canHoldMemory(SHARED_MEMORY, ROOM_FOR_GUESTS * memoryMb)) return SHARED_MEMORY;
  return [resolve(tmpdir()), '/var/tmp'].find((folder) => canHoldMemory(folder, memoryMb)) ?? SHARED_MEMORY;
}

export function umlCommand({ image, memoryMb, ports, kernelArgs = [], core }: GuestOptions): GuestCommand {
  const args = [
    ...[`mem=${memoryMb}M`, 'initrd=initramfs', 'con=null', 'con0=null,fd:1', 'ssl=null', `lockrace_ports=${ports}`],
    ...Array.from({ length: ports }, (_, n) => `ssl${n}=fd:${FIRST_PORT_FD + n}`),
    // A folder in which nothing can be made: it then leaves no pid file, and opens no socket through which to command it.
    'uml_dir=/proc',
    // These skip a second of benchmarks, and drivers that nothing here uses, with their helper processes.
    ...[
      'lpj=10000000',
      'pty.legacy_count=0',
      'initcall_blacklist=raid6_select_algo,init_btrfs_fs,init_jfs_fs,ubd_init,ubd_driver_init,rng_init',
    ],
    // Mapping a ring corrupts this kernel's memory, and newer versions of Node map one as they start.
    'sysctl.kernel.io_uring_disabled=2',
    ...KERNEL_ARGS,
    ...kernelArgs,
  ];
  // The kernel finds its loader and its C library in the working folder, and no other program may.
  const [program = '', ...words] = [...keepTo(core), 'env', 'LD_LIBRARY_PATH=.', './kernel', ...args];
  const env = { LD_LIBRARY_PATH: '', LD_PRELOAD: '', TMPDIR: findMemoryFolder(memoryMb) };
  return { name: 'User-Mode Linux', program, args: words, cwd: image, env, noise: NOISE };
}
