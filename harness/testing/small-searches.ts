// Searches of a program within the least bounds, unless a test widens them.
import type { Trace, TraceStep } from '../explore/trace.ts';
import { explore } from './exploring.ts';

type Flags = Parameters<typeof explore>[0];
type Verdict = NonNullable<Parameters<typeof explore>[1]>;
type Explored = Awaited<ReturnType<typeof explore>>;

export const BRISK = { procs: '2', crashes: '0', pauses: '0', from: 'free', 'wedge-after': '100ms', watch: '20ms' };

export function search(locks: string, flags: Partial<Flags> = {}, ...until: Verdict[]): Promise<Explored> {
  return explore({ locks, ...BRISK, ...flags }, ...until);
}

export async function find(
  verdict: Verdict,
  locks: string,
  flags: Partial<Flags> = {},
): Promise<ReturnType<Explored['find']>> {
  return (await search(locks, flags, verdict)).find(verdict);
}

export function fatalOf({ steps }: Trace): TraceStep | undefined {
  return steps.find((step) => 'fatal' in step && step.fatal);
}
