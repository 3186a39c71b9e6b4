import { constants } from 'node:os';

/** By number too, since Node has no name for some errnos: ESTALE comes as `Unknown system error -116`. */
function hasCode({ code, errno }: NodeJS.ErrnoException, name: string): boolean {
  return code === name || (errno !== undefined && -errno === constants.errno[name as keyof typeof constants.errno]);
}

/** For `catch`: swallows an error with one of `codes`, and throws any other. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error: unknown): undefined => {
    if (!codes.some((name) => hasCode(error as NodeJS.ErrnoException, name))) throw error;
  };
}

/** Runs `call`, and returns false if it fails with one of `codes`. Any other failure is thrown. */
export function succeeds(call: () => unknown, ...codes: string[]): boolean {
  try {
    call();
    return true;
  } catch (error) {
    ignoring(...codes)(error);
    return false;
  }
}

/** The error that gives the verdict `unsupported`. */
export function unsupported(reason: string): Error {
  return Object.assign(new Error(reason), { code: 'ELOCKUNSUPPORTED' });
}
