// The doctor's calls on the filesystem. Paths are relative to the session's directory.
import fs from 'node:fs';
import { now } from '../../support/clock.ts';
import { describeOutcome } from '../describe.ts';
import type { Session } from '../session.ts';

const STAMPS_WANTED = 8;
/** Long enough to see a clock of two-second steps move. */
const STAMPS_MS = 4500;

/** The smallest step between the times of successive writes, and how far those times are ahead of this host's clock. */
function stamps(path: string): { stepMs?: number; aheadMs: number } {
  const steps: number[] = [];
  let last: bigint | undefined;
  let aheadMs = Number.POSITIVE_INFINITY;
  for (const until = now() + STAMPS_MS; steps.length < STAMPS_WANTED && now() < until; ) {
    const before = Date.now();
    fs.writeFileSync(path, 'x');
    const { mtimeNs } = fs.statSync(path, { bigint: true });
    // Only what lies outside the call is certainly the clocks' doing.
    const stampMs = Number(mtimeNs / 1_000_000n);
    const outsideMs = Math.max(0, stampMs - Date.now()) + Math.min(0, stampMs - before);
    if (Math.abs(outsideMs) < Math.abs(aheadMs)) aheadMs = outsideMs;
    if (last !== undefined && mtimeNs > last) steps.push(Number(mtimeNs - last) / 1e6);
    last = mtimeNs;
  }
  return { stepMs: steps.length > 0 ? Math.min(...steps) : undefined, aheadMs };
}

const CALLS = {
  create: (path: string): void => fs.closeSync(fs.openSync(path, 'wx')),
  write: (path: string): void => fs.writeFileSync(path, 'old'),
  rewrite: (path: string): void => fs.writeFileSync(path, 'new'),
  mkdir: (path: string): void => fs.mkdirSync(path),
  /** A directory that is not empty, so that no other can be renamed onto it. */
  stage: (path: string): void => void fs.mkdirSync(`${path}/entry`, { recursive: true }),
  link: (path: string, from: string): void => fs.linkSync(from, path),
  rename: (path: string, from: string): void => fs.renameSync(from, path),
  unlink: (path: string): void => fs.unlinkSync(path),
  rmdir: (path: string): void => fs.rmdirSync(path),
  backdate: (path: string): void => fs.utimesSync(path, 1e9, 1e9),
  'stat-then-create'(path: string): void {
    if (fs.existsSync(path)) throw Object.assign(new Error('it exists'), { code: 'EEXIST' });
    fs.closeSync(fs.openSync(path, 'w'));
  },
  exists: (path: string): boolean => fs.statSync(path) !== undefined,
  mtime: (path: string): number => fs.statSync(path).mtimeMs,
  read: (path: string): string => fs.readFileSync(path, 'utf8'),
  list: (path: string): string => fs.readdirSync(path).join(),
  clock: (): number => Date.now(),
  stamps,
};

export type ProbeCall = keyof typeof CALLS;

export interface ProbeInput {
  call: ProbeCall;
  path?: string;
  from?: string;
  /** The instant of this worker's clock at which to make the call. */
  at?: number;
}

export interface ProbeResult<Call extends ProbeCall = ProbeCall> {
  value?: ReturnType<(typeof CALLS)[Call]>;
  /** The errno's name, if the call failed. */
  error?: string;
  /** How long it waited for `at`. */
  earlyMs: number;
}

export default function probe({ context: { dir } }: Session, { call, path, from, at }: ProbeInput): ProbeResult {
  const waitMs = at === undefined ? 0 : at - now();
  if (waitMs > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
  try {
    return { value: CALLS[call](`${dir}/${path}`, `${dir}/${from}`), earlyMs: waitMs };
  } catch (error) {
    return { error: describeOutcome({ failed: true, error }), earlyMs: waitMs };
  }
}
