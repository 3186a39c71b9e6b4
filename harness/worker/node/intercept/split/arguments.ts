// Which arguments Node is known to accept. A call with any other is left to Node, which has its own words for it.
import { fileURLToPath } from 'node:url';

export type Path = string | Buffer;

export interface Options {
  encoding?: BufferEncoding | null;
  flag?: string | number | null;
  mode?: string | number | null;
  flush?: boolean | null;
  signal?: AbortSignal;
  recursive?: boolean;
  withFileTypes?: boolean;
}

type Check = (value: unknown) => boolean;

export const isBoolean: Check = (value) => typeof value === 'boolean';
export const isCount: Check = (value) => typeof value === 'number' && value >= 0 && value === (value | 0);

const FLAG = /^(r|rs|sr|w|wx|xw|a|ax|xa|as|sa)\+?$/;

const CHECKS: Record<string, Check> = {
  encoding: (value) => value === null || Buffer.isEncoding(value as string),
  flag: (value) => value === null || value === '' || isCount(value) || (typeof value === 'string' && FLAG.test(value)),
  mode: (value) => value === null || isCount(value) || (typeof value === 'string' && /^[0-7]{1,10}$/.test(value)),
  flush: (value) => value === null || isBoolean(value),
  signal: (value) => typeof value === 'object' && value !== null && 'aborted' in value,
  recursive: isBoolean,
};

/** For the functions that take an encoding in place of their options. */
export function readOptions(value: unknown): Options | undefined {
  const options = (typeof value === 'string' ? { encoding: value } : (value ?? {})) as Record<string, unknown>;
  if (typeof options !== 'object') return undefined;
  const isValid = Object.entries(CHECKS).every(([key, check]) => options[key] === undefined || check(options[key]));
  return isValid ? options : undefined;
}

/** For rm and cp, where even an undefined replaces a default. */
export function readOverDefaults<T extends object>(value: unknown, defaults: T): T | undefined {
  if (value === undefined) return defaults;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
  const options = { ...defaults, ...value } as Record<string, unknown>;
  const isValid = Object.entries(defaults).every(([key, usual]) =>
    (isBoolean(usual) ? isBoolean : isCount)(options[key]),
  );
  return isValid ? (options as T) : undefined;
}

/** Node takes any bytes, and anything that looks like a URL. */
export function readPath(value: unknown): Path | undefined {
  let path: Path;
  if (typeof value === 'string') path = value;
  else if (value instanceof Uint8Array) path = Buffer.from(value);
  else if ((value as URL | null | undefined)?.protocol !== 'file:') return undefined;
  else {
    try {
      path = fileURLToPath(value as URL);
    } catch {
      return undefined;
    }
  }
  return path.includes('\0') ? undefined : path;
}

/** By bytes, since a name need not be valid UTF-8. */
export function childOf(folder: Path, name: Buffer): Buffer {
  return Buffer.concat([Buffer.from(folder), Buffer.from('/'), name]);
}
