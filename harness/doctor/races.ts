// Everyone makes the same call on a new name at one instant. Nothing is released, so two winners are a proof.
import type { Barrier } from '../run/barrier.ts';
import type { ProbeCall } from '../worker/tasks/probe.ts';
import type { RaceFinding } from './findings.ts';
import type { Prober } from './prober.ts';

export interface Race {
  name: string;
  call: ProbeCall;
  /** Makes each racer's own source for the call. */
  prepare?: ProbeCall;
}

export const RACES: Race[] = [
  { name: 'O_EXCL', call: 'create' },
  { name: 'mkdir', call: 'mkdir' },
  { name: 'link', call: 'link', prepare: 'create' },
  { name: 'rename', call: 'rename', prepare: 'stage' },
];
export const CONTROL: Race = { name: 'stat-then-create', call: 'stat-then-create' };

const ROUNDS = 30;
const REFUSALS = ['EEXIST', 'ENOTEMPTY'];

export async function runRace(
  { name, call, prepare }: Race,
  probers: readonly Prober[],
  barrier: Barrier,
): Promise<RaceFinding> {
  const finding = { name, rounds: ROUNDS, oneWinner: 0, severalWinners: 0 };
  const errors = new Set<string>();
  for (let round = 0; round < ROUNDS; round++) {
    const path = `${name}-${round}`;
    const source = (index: number): string => `${path}.${index}`;
    const prepared = prepare
      ? await Promise.all(probers.map((one, index) => one.probe({ call: prepare, path: source(index) })))
      : [];
    for (const { error } of prepared) if (error) errors.add(error);
    const { instant, learn } = barrier.schedule(probers.length);
    const results = await Promise.all(
      probers.map((one, index) => one.probe({ call, path, from: source(index), at: one.host.clock.estimate(instant) })),
    );
    learn(results.map(({ earlyMs }) => earlyMs));
    for (const { error } of results) if (error && !REFUSALS.includes(error)) errors.add(error);
    const winners = results.filter(({ error }) => !error).length;
    if (winners === 1) finding.oneWinner++;
    else if (winners > 1) finding.severalWinners++;
  }
  return { ...finding, errors: [...errors] };
}
