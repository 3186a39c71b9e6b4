// Tells the runner, once in each schedule, of each thing that the lock uses besides its steps.
import { bearingOf, type Sighting, type SightingKind } from '../../../calls/sightings.ts';
import { queue, send } from '../../channel.ts';
import { packNote } from './protocol.ts';

/** From loading and warming up. They stand for every schedule. */
const lasting = new Map<string, Sighting>();
let told: Set<string> | undefined;
let blind = false;
let warmingUp = false;

/** What a schedule can hold or account for, and a warm-up cannot. The schedule will meet it again. */
const MET_AGAIN: readonly SightingKind[] = ['watcher', 'child'];

export function setWarmingUp(value: boolean): void {
  warmingUp = value;
}

export function sight(kind: SightingKind, what?: string): void {
  const key = what === undefined ? kind : `${kind} ${what}`;
  if (told?.has(key) || (warmingUp && MET_AGAIN.includes(kind))) return;
  const hides = bearingOf(kind) === 'blind';
  blind ||= hides;
  if (!told) lasting.set(key, { kind, what });
  else {
    told.add(key);
    // What is out of sight may be about to hang the worker.
    (hides ? send : queue)(packNote({ sighting: { kind, what } }));
  }
}

/** Whether the lock may be waiting for something that is no step and no timer. */
export function worksOutOfSight(): boolean {
  return blind;
}

/** Returns the function that ends the schedule's part. */
export function beginSightings(): () => void {
  told = new Set();
  for (const { kind, what } of lasting.values()) sight(kind, what);
  return (): void => void (told = undefined);
}
