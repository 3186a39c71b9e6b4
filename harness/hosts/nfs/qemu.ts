// The qemu process: no network device, no disk, a console to read, and serial ports that are this process's pipes.
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { entrust } from '../reaper.ts';
import { QEMU } from './image.ts';

export type Accelerator = 'kvm' | 'tcg';

export interface QemuOptions {
  image: string;
  accelerator: Accelerator;
  memoryMb: number;
  ports: number;
  kernelArgs?: string[];
}

export interface Qemu {
  ports: Socket[];
  /** Resolves to how it ended, once the console has been read to its end. */
  ended: Promise<string>;
  consoleTail(): string;
  kill(): Promise<void>;
}

const FIRST_PORT_FD = 3;
const TAIL = { characters: 16_000, lines: 25 };

const KERNEL_ARGS = [
  ...['console=ttyS0', 'loglevel=4', 'panic=-1', 'oops=panic'],
  // The cycle counter's rate is a guess made at boot. A fast guess would end leases early, and accuse their locks.
  'clocksource=hpet',
  // Emulation translates code once for each address it runs at, and pays dearly for hardening and self-tests.
  ...['norandmaps', 'nokaslr', 'mitigations=off', 'init_on_alloc=0', 'cryptomgr.notests', 'no_timer_check'],
  ...['lsm=capability', 'audit=0', 'nowatchdog', 'ipv6.disable=1', 'rodata=off'],
  'initcall_blacklist=tracer_init_tracefs,trace_eval_init,init_kprobe_trace,ftrace_check_for_weak_functions',
];

function argumentsFor({ image, accelerator, memoryMb, ports, kernelArgs = [] }: QemuOptions): string[] {
  return [
    ...['-nodefaults', '-no-user-config', '-no-reboot', '-display', 'none', '-nic', 'none', '-serial', 'stdio'],
    ...['-accel', accelerator, '-cpu', accelerator === 'kvm' ? 'host' : 'Nehalem', '-smp', '1', '-m', String(memoryMb)],
    ...['-kernel', join(image, 'kernel'), '-initrd', join(image, 'initramfs')],
    ...['-append', [...KERNEL_ARGS, ...kernelArgs].join(' ')],
    ...['-virtfs', 'local,path=/,mount_tag=runner,security_model=none,readonly=on,multidevs=remap'],
    ...['-device', `virtio-serial-pci,max_ports=${ports + 1}`],
    ...Array.from({ length: ports }, (_, n) => [
      ...['-chardev', `socket,id=port${n},fd=${FIRST_PORT_FD + n}`],
      ...['-device', `virtserialport,chardev=port${n},name=port${n}`],
    ]).flat(),
  ];
}

export function startQemu(options: QemuOptions): Qemu {
  const pipes = Array.from({ length: options.ports }, () => 'pipe' as const);
  const child = execa(QEMU, argumentsFor(options), {
    stdio: ['ignore', 'pipe', 'pipe', ...pipes],
    detached: true,
    cleanup: false,
    buffer: false,
    reject: false,
  });
  const forget = child.pid === undefined ? (): void => {} : entrust(child.pid);
  const ports = (child.stdio as unknown as Socket[]).slice(FIRST_PORT_FD);
  for (const port of ports) port.on('error', () => {});
  child.once('exit', () => {
    forget();
    for (const port of ports) port.destroy();
  });
  let text = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (chunk: string) => {
      text = (text + chunk).slice(-TAIL.characters);
    });
  }
  const ended = child.then(({ signal, exitCode, code }) => {
    if (signal) return `qemu died of ${signal}`;
    return exitCode === undefined ? `qemu could not start (${code})` : `qemu exited with status ${exitCode}`;
  });
  return {
    ports,
    ended,
    consoleTail(): string {
      const lines = text.split('\n').map((line) => line.replace(/\p{Cc}/gu, ''));
      return lines.filter(Boolean).slice(-TAIL.lines).join('\n');
    },
    async kill(): Promise<void> {
      child.kill('SIGKILL');
      await ended;
    },
  };
}
