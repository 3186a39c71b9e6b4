// Running out of processes or open files is the machine's doing, never a lock's. This imports no other file, so that
// it loads when little else can.
import { closeSync, openSync } from 'node:fs';
import { devNull } from 'node:os';

/** Far more than Node has open at once while it loads a command, which varies from run to run. */
const FILES_TO_LOAD = 200;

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

function canOpen(count: number): boolean {
  const opened: number[] = [];
  try {
    while (opened.length < count) opened.push(openSync(devNull, 'r'));
    return true;
  } catch (error) {
    return explainLimit(error) === undefined;
  } finally {
    for (const fd of opened) closeSync(fd);
  }
}

/** As `explainLimit`, for our own code. Node takes a package.json that it cannot open for a missing package. */
export function explainOwnLimit(error: unknown): string | undefined {
  const isMissing = (error as NodeJS.ErrnoException | undefined)?.code?.toString().endsWith('MODULE_NOT_FOUND');
  return isMissing && !canOpen(FILES_TO_LOAD) ? describeLimit('files') : explainLimit(error);
}
