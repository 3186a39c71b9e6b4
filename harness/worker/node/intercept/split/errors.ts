// The errors of compound calls, in the shape that Node gives them.
import { codeOf } from '../../../../support/errors.ts';
import type { Path } from './arguments.ts';

/** node:util is asked for late, since importing it slows every worker's start. */
function lookUp(code: string): { errno: number; meaning: string } | undefined {
  for (const [errno, [name, meaning]] of process.getBuiltinModule('node:util').getSystemErrorMap()) {
    if (name === code) return { errno, meaning };
  }
  return undefined;
}

export function systemError(code: string, syscall: string, path: Path, dest?: Path): Error {
  const { errno, meaning = 'unknown error' } = lookUp(code) ?? {};
  const error = new Error(`${code}: ${meaning}, ${syscall} '${path}'${dest === undefined ? '' : ` -> '${dest}'`}`);
  return Object.assign(error, { errno, code, syscall, path: String(path) }, dest && { dest: String(dest) });
}

/** What native code reports when one of its calls fails: that call's code, under its own name and paths. */
export function retell(error: unknown, syscall: string, path: Path, dest?: Path): unknown {
  const code = codeOf(error);
  if (code === undefined) return error;
  return Object.assign(systemError(code, syscall, path, dest), { errno: (error as { errno?: number }).errno });
}

/** An error of std::filesystem keeps C's errno, which is positive. */
export function retellAsCpp(error: unknown, syscall: string, path: Path): unknown {
  const retold = retell(error, syscall, path) as { errno: number };
  return Object.assign(retold, { errno: Math.abs(retold.errno) });
}

/** One that Node raises by itself, such as ERR_FS_EISDIR. */
export function refusal(
  code: string,
  title: string,
  info: { code: string; message: string; syscall: string; path: Path },
): Error {
  const { syscall, path } = info;
  const error = new Error(`${title}: ${syscall} returned ${info.code} (${info.message}) ${path}`);
  const errno = -(lookUp(info.code)?.errno ?? 0);
  return Object.assign(error, {
    name: 'SystemError',
    code,
    info: { ...info, errno },
    errno,
    syscall,
    path: String(path),
  });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (!signal?.aborted) return;
  const error = new Error('The operation was aborted', { cause: signal.reason });
  throw Object.assign(error, { code: 'ABORT_ERR', name: 'AbortError' });
}
