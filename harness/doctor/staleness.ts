// How long one host goes on seeing what another has changed.
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../support/clock.ts';
import { round } from '../support/numbers.ts';
import type { ProbeCall, ProbeInput } from '../worker/tasks/probe.ts';
import type { StalenessFinding } from './findings.ts';
import type { Prober } from './prober.ts';

interface Change {
  change: string;
  before?: ProbeCall;
  call: ProbeCall;
  look: ProbeCall;
}

const CHANGES: Change[] = [
  { change: 'a new file, by stat', call: 'create', look: 'exists' },
  { change: 'a new file, by listing', call: 'create', look: 'list' },
  { change: 'a removed file, by stat', before: 'write', call: 'unlink', look: 'exists' },
  { change: 'a removed directory, by stat', before: 'mkdir', call: 'rmdir', look: 'exists' },
  { change: 'a new time, by stat', before: 'write', call: 'backdate', look: 'mtime' },
  { change: 'new contents, by reading', before: 'write', call: 'rewrite', look: 'read' },
];

/** A cache can happen to expire between the look and the change. */
const TRIES = 3;
const LOOK_EVERY_MS = 50;
const SPARE_MS = 5000;

class ProbeFailed extends Error {}

async function must(prober: Prober, input: ProbeInput): Promise<void> {
  const { error } = await prober.probe(input);
  if (error) throw new ProbeFailed(`${input.call} failed with ${error}`);
}

/** Returns a function that says whether the looker still sees what it saw before the change. */
async function makeChange(
  { before, call, look }: Change,
  folder: string,
  changer: Prober,
  looker: Prober,
): Promise<() => Promise<boolean>> {
  const path = `${folder}/it`;
  const see = async (): Promise<unknown> => {
    const { value, error } = await looker.probe({ call: look, path: look === 'list' ? folder : path });
    // A handle that has gone stale is how a removal can show.
    if (error && error !== 'ENOENT' && error !== 'ESTALE') throw new ProbeFailed(`looking failed with ${error}`);
    return value;
  };
  await must(changer, { call: 'mkdir', path: folder });
  if (before) await must(changer, { call: before, path });
  // Twice, since the first look may only fill the caches above.
  await see();
  const old = await see();
  if (before && old === undefined)
    throw new ProbeFailed(`${looker.host.name} did not see what ${changer.host.name} made`);
  await must(changer, { call, path });
  return async (): Promise<boolean> => (await see()) === old;
}

/** From the change's answer to the order for the last stale look: a delay can only make that shorter than the truth. */
async function watch(isStale: () => Promise<boolean>, limitMs: number): Promise<Omit<StalenessFinding, 'change'>> {
  const changedAt = now();
  let staleMs = 0;
  for (;;) {
    await sleep(Math.max(LOOK_EVERY_MS, staleMs / 50));
    const lookedMs = round(now() - changedAt, 0);
    if (!(await isStale())) return { stale: true, staleMs, ended: true };
    staleMs = lookedMs;
    if (staleMs > limitMs) return { stale: true, staleMs, ended: false };
  }
}

/**
 * Changes are made one at a time, so that each closely follows its looks, and then watched together. Each has a folder
 * of its own, or they would refresh each other.
 */
export async function measureStaleness(changer: Prober, looker: Prober, cacheMs: number): Promise<StalenessFinding[]> {
  const findings: Promise<StalenessFinding>[] = [];
  for (const [index, one] of CHANGES.entries()) {
    const fresh = { change: one.change, stale: false, staleMs: 0, ended: true };
    const failed = (error: unknown): StalenessFinding => {
      if (error instanceof ProbeFailed) return { ...fresh, error: error.message };
      throw error;
    };
    let watching: Promise<StalenessFinding> | undefined;
    try {
      for (let tries = 0; tries < TRIES && !watching; tries++) {
        const isStale = await makeChange(one, `change-${index}-${tries}`, changer, looker);
        if (await isStale())
          watching = watch(isStale, cacheMs + SPARE_MS).then((seen) => ({ ...fresh, ...seen }), failed);
      }
    } catch (error) {
      watching = Promise.resolve(failed(error));
    }
    watching?.catch(() => {});
    findings.push(watching ?? Promise.resolve(fresh));
  }
  return Promise.all(findings);
}
