import { hideSecrets } from './secrets.ts';
import { UNPRINTABLE } from './words.ts';

/** Bad input: one line, exit status 2, before any trial runs. */
export class UsageError extends Error {
  override name = 'UsageError';
}

/** The run cannot go on, through no fault of a lock: exit status 3. The message may span lines. */
export class HarnessError extends Error {
  override name = 'HarnessError';
}

export function messageOf(error: unknown): string {
  if (error instanceof Error) return error.message;
  try {
    return typeof error === 'object' ? JSON.stringify(error) : String(error);
  } catch {
    return 'a value that cannot be printed';
  }
}

export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** Makes foreign text safe for one line of a terminal or a result. */
export function oneLine(text: string, maxLength = 500): string {
  const line = hideSecrets(text)
    .replace(UNPRINTABLE, '\n')
    .replace(/\s*\n\s*/g, ' ')
    .trim();
  return line.length > maxLength ? `${line.slice(0, maxLength - 1)}…` : line;
}

const PLAIN_CAUSES: Record<string, string> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file size limit was reached',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EROFS: 'the filesystem is read-only',
  ENOENT: 'no such file or folder',
  ENOTDIR: 'part of the path is not a folder',
  EEXIST: 'a file is in the way',
};

/** Why a filesystem call failed, in plain words. */
export function causeOf(error: unknown): string {
  const code = codeOf(error) ?? '';
  return PLAIN_CAUSES[code] ? `${PLAIN_CAUSES[code]} (${code})` : messageOf(error);
}

/** Its message, led by its code unless that is in it. */
export function withCode(error: unknown): string {
  const [code = '', message] = [codeOf(error), messageOf(error)];
  return message.includes(code) ? message : `${code}: ${message}`;
}

/** The code and message of each error that `error` wraps. */
export function listCauses(error: unknown): string[] {
  const { cause, errors } = Object(error) as Partial<AggregateError>;
  return [cause, errors].flat().filter(Boolean).map(withCode);
}
