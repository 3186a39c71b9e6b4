// Running out of processes or open files is the machine's doing, never a lock's. This imports nothing, so that it loads
// when little else can.

const REMEDIES = { processes: 'ulimit -u', files: 'ulimit -n' };
const NOUNS = { processes: 'processes and threads', files: 'open files' };

export type Resource = keyof typeof REMEDIES;

/** `setting` is what to raise. */
export function describeLimit(resource: Resource, limit?: number, setting: string = REMEDIES[resource]): string {
  const what = limit === undefined ? NOUNS[resource] : `${limit} ${NOUNS[resource]}`;
  return `the limit of ${what} is too low: raise it (${setting}), or lower --procs`;
}

/** The line for an error that a limit caused, itself or through its `cause`. */
export function explainLimit(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const { code, syscall, cause } = error as NodeJS.ErrnoException;
  if (code === 'EMFILE') return describeLimit('files');
  if (code === 'ENFILE') return describeLimit('files', undefined, 'sysctl fs.file-max');
  if (code === 'EAGAIN' && syscall?.startsWith('spawn')) return describeLimit('processes');
  return explainLimit(cause);
}
