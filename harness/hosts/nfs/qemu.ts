// The guest under qemu: no network device and no disk.
import { join } from 'node:path';
import { FIRST_PORT_FD, type GuestCommand, type GuestOptions, KERNEL_ARGS } from './guest-process.ts';

export const QEMU = 'qemu-system-x86_64';

const QEMU_KERNEL_ARGS = [
  'console=ttyS0',
  // The cycle counter's rate is a guess made at boot. A fast guess would end leases early, and accuse their locks.
  'clocksource=hpet',
  // Emulation translates code once for each address it runs at.
  ...['nokaslr', 'mitigations=off', 'no_timer_check', 'rodata=off'],
  'initcall_blacklist=tracer_init_tracefs,trace_eval_init,init_kprobe_trace,ftrace_check_for_weak_functions',
];

export function qemuCommand(accelerator: 'kvm' | 'tcg', options: GuestOptions): GuestCommand {
  const { image, memoryMb, ports, kernelArgs = [] } = options;
  const args = [
    ...['-nodefaults', '-no-user-config', '-no-reboot', '-display', 'none', '-nic', 'none', '-serial', 'stdio'],
    ...['-accel', accelerator, '-cpu', accelerator === 'kvm' ? 'host' : 'Nehalem', '-smp', '1', '-m', String(memoryMb)],
    ...['-kernel', join(image, 'kernel'), '-initrd', join(image, 'initramfs')],
    ...['-append', [...KERNEL_ARGS, ...QEMU_KERNEL_ARGS, ...kernelArgs].join(' ')],
    ...['-virtfs', 'local,path=/,mount_tag=runner,security_model=none,readonly=on,multidevs=remap'],
    ...['-device', `virtio-serial-pci,max_ports=${ports + 1}`],
    ...Array.from({ length: ports }, (_, n) => [
      ...['-chardev', `socket,id=port${n},fd=${FIRST_PORT_FD + n}`],
      ...['-device', `virtserialport,chardev=port${n},name=port${n}`],
    ]).flat(),
  ];
  return { name: 'qemu', program: QEMU, args };
}
