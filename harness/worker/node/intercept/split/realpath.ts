// Node's JavaScript realpath, which looks at each part of the path in turn.
import fs, { type Stats } from 'node:fs';
import { dirname, join, parse, resolve, sep } from 'node:path';
import { inScope, unseen } from '../steps.ts';
import type { Options } from './arguments.ts';
import { call, type Program } from './program.ts';

const { lstatSync, readlinkSync, statSync } = fs;
const DIRECT = { lstat: lstatSync, readlink: readlinkSync, stat: statSync };

/** The folders above the trial's are looked at on the spot: every call passes through them, and none is a step. */
function* look<T>(name: keyof typeof DIRECT, path: string): Program<T> {
  if (inScope(path)) return yield* call<T>(name, path);
  return unseen(() => (DIRECT[name] as (path: string) => unknown)(path)) as T;
}

export function* realpath(given: string, { encoding }: Options): Program<string | Buffer> {
  const notLinks = new Set<string>();
  let path = resolve(given);
  let done = parse(path).root;
  while (done !== path) {
    const [name = '', ...rest] = path.slice(done.length).split(sep).filter(Boolean);
    done = join(done, name);
    if (notLinks.has(done) || !(yield* look<Stats>('lstat', done)).isSymbolicLink()) {
      notLinks.add(done);
      continue;
    }
    yield* look('stat', done);
    path = resolve(dirname(done), yield* look<string>('readlink', done), ...rest);
    done = parse(path).root;
  }
  if (!encoding || encoding === 'utf8') return path;
  return (encoding as string) === 'buffer' ? Buffer.from(path) : Buffer.from(path).toString(encoding);
}
