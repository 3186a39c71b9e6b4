// Run folders whose histories a test dictates, saved by the code that saves a real run.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { History } from '../history/events.ts';
import { RunFolder } from '../results/folder.ts';
import { createManifest, type Manifest } from '../results/manifest.ts';
import { TrialStore } from '../results/trial-store.ts';
import { lockrace, tempDir } from './cli.ts';

export function hold(who: number, start: number, end: number): object[] {
  return [
    { type: 'acquired', who, since: start, t: start },
    { type: 'releasing', who, t: end },
    { type: 'released', who, t: end },
  ];
}

const KILLED = [
  { type: 'acquired', who: 0, since: 1, t: 1 },
  { type: 'fault', kind: 'kill', label: 'kill -9', who: 0, onHolder: true, startsGap: true, t: 10 },
  { type: 'exit', who: 0, signal: 'SIGKILL', t: 11 },
];

export const EVENTS = {
  alone: hold(0, 1, 5),
  overlap: [...hold(0, 1, 5), ...hold(1, 3, 8)],
  failover: (gapMs: number) => [...KILLED, ...hold(1, 10 + gapMs, 20 + gapMs)],
  wedge: [...KILLED, { type: 'deadline', t: 810 }, { type: 'refused', who: 1, t: 811 }, { type: 'gave-up', t: 812 }],
  error: (message: string) => [{ type: 'error', who: 0, phase: 'acquire', since: 1, t: 2, message }],
};

export function newFolder(kind: string, name = 'run', plannedTrials?: number): RunFolder {
  const manifest = createManifest({
    kind,
    command: 'lockrace --seed 7',
    seed: 7,
    plannedTrials,
    locks: [],
    experiments: [],
  });
  return new RunFolder(join(tempDir(), name), manifest);
}

export function saveRun(histories: History[], name?: string): string {
  const folder = newFolder('run', name, histories.length);
  const locks = new Set(histories.map(({ header }) => header.lock));
  folder.manifest.locks = [...locks].map((lock) => ({ name: lock, expires: false, options: {} }));
  const store = new TrialStore(folder);
  for (const [index, { header, events }] of histories.entries()) {
    store.add({ header: { ...header, trial: index + 1 }, events });
  }
  store.finish(undefined);
  return folder.path;
}

/** Reports into the first folder, and expects that to go without a word of warning. */
export async function report(dir: string, ...more: string[]) {
  const { exitCode, stdout, stderr } = await lockrace(['report', dir, ...more]);
  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: '' });
  const read = (name: string) => readFileSync(join(dir, name), 'utf8');
  return { stdout: String(stdout), markdown: read('report.md'), read };
}

/** Every file's text, by its path in the folder. */
export function readAll(dir: string): Record<string, string> {
  const files = readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((name) =>
    statSync(join(dir, name)).isFile(),
  );
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(dir, name), 'utf8')]));
}

export function editManifest(dir: string, change: (manifest: Manifest) => unknown): void {
  const manifest = JSON.parse(readFileSync(join(dir, 'manifest.json'), 'utf8'));
  change(manifest);
  writeFileSync(join(dir, 'manifest.json'), JSON.stringify(manifest));
}
