// The C library, for the few calls that Node does not expose.
import { createRequire } from 'node:module';

const LIBRARIES: Record<string, string> = { linux: 'libc.so.6', darwin: '/usr/lib/libSystem.B.dylib' };

export interface Libc {
  /** The function with this C prototype. */
  bind(prototype: string): (...args: unknown[]) => number;
  /** Of the last call. */
  errno(): number;
}

/** Throws without koffi, or where the library has another name. */
export function loadLibc(): Libc {
  const koffi: typeof import('koffi').default = createRequire(import.meta.url)('koffi');
  const library = koffi.load(LIBRARIES[process.platform] ?? '');
  return { bind: (prototype: string) => library.func(prototype), errno: (): number => koffi.errno() };
}
