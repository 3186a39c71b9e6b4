/** Runs `call`, and returns false if it fails with one of `codes`. Any other failure is thrown. */
export function succeeds(call: () => unknown, ...codes: string[]): boolean {
  try {
    call();
    return true;
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code ?? '')) return false;
    throw error;
  }
}

/** The error that gives the verdict `unsupported`. */
export function unsupported(reason: string): Error {
  return Object.assign(new Error(reason), { code: 'ELOCKUNSUPPORTED' });
}
