import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { execa } from 'execa';
import pMap from 'p-map';
import { now } from '../../support/clock.ts';
import { packageRoot } from '../../support/package.ts';
import { type Figure, measure, readCsv } from '../measure.ts';
import { packedCommand, scratchFolder } from '../packed.ts';

const PROGRAMS = join(packageRoot, 'harness/testing/programs');
const FIND_WITHIN_S = 30;
const REPLAYS = Number(process.env.TRACER_REPLAYS ?? 20);
const HOLDS = 10_000;
const FLOCK = 'exec:flock -n {lock} {hold}';
const COUNTER = [
  '--setup',
  `sh ${PROGRAMS}/zero.sh {dir}`,
  '--invariant',
  `sh ${PROGRAMS}/total.sh {dir} {done} {killed}`,
];

function listCases(): [name: string, verdict: string, args: string[]][] {
  const go = join(scratchFolder(), 'takeover');
  spawnSync('go', ['build', '-o', go, `${PROGRAMS}/takeover.go`], { env: { ...process.env, CGO_ENABLED: '0' } });
  const git = 'exec:git -C {dir} -c core.editor={hold} commit -a -e -m x';
  return [
    ['sh: test, then touch', 'multi-leader', [`exec:sh ${packageRoot}/docs/examples/deploy.sh {lock} {hold}`]],
    ['Python: flock, then unlink', 'multi-leader', [`exec:/usr/bin/python3 ${PROGRAMS}/flock-unlink.py {lock} {hold}`]],
    ['static Go: takeover', 'multi-leader', [`exec:${go} {lock} {hold}`]],
    ['dotlockfile -p', 'multi-leader', ['exec:dotlockfile -p -r 0 {lock} {hold}']],
    ['git commit', 'wedged', [git, '--setup', `sh ${PROGRAMS}/make-repo.sh {dir}`]],
    ['stale after 10 minutes', 'multi-leader', [`exec:sh ${PROGRAMS}/stale.sh {lock} {hold} 10`]],
    ['unlocked counter', 'damaged', [`exec:sh ${PROGRAMS}/add-one.sh {dir}`, ...COUNTER]],
    ['counter under flock', 'exhausted', [`exec:flock {lock} sh ${PROGRAMS}/add-one.sh {dir}`, ...COUNTER]],
    ['flock(1), 2 processes and 1 crash', 'exhausted', [FLOCK, '--procs', '2', '--crashes', '1']],
  ];
}

/** Replays mostly wait, so a few run at once. */
async function countReplays(trace: string): Promise<number> {
  const replay = async (): Promise<boolean> =>
    (await execa(process.execPath, [await packedCommand(), 'replay', trace, '--check'], { reject: false })).exitCode ===
    1;
  return (await pMap(Array.from({ length: REPLAYS }), replay, { concurrency: 4 })).filter(Boolean).length;
}

async function* findFlaws(): AsyncGenerator<Figure> {
  for (const [name, verdict, args] of listCases()) {
    const run = await measure(['explore', '--locks', ...args]);
    const rows = readCsv(run, 'explore.csv');
    const row = rows.find((one) => one.verdict === verdict);
    const replayed = row?.trace ? await countReplays(join(run.out, row.trace)) : undefined;
    const times = replayed === undefined ? '' : `, ${replayed} of ${REPLAYS} replays`;
    yield {
      name: `tracer: ${name}`,
      measured: row ? `${row.seconds} s, ${row.schedules} schedules${times}` : `only ${rows.map((one) => one.verdict)}`,
      target: `${verdict} in ${FIND_WITHIN_S} s`,
      met: Number(row?.seconds) < FIND_WITHIN_S && (replayed ?? REPLAYS) === REPLAYS,
    };
  }
}

async function* soakFlock(): AsyncGenerator<Figure> {
  const rows: Record<string, string>[] = [];
  let holds = 0;
  for (let round = 0; holds < HOLDS && round < 50; round++) {
    const args = [
      '--exp',
      'soak',
      '--procs',
      '3',
      '--trials',
      '2',
      '--lease',
      '1s',
      '--locks',
      'exec:flock {lock} {hold}',
    ];
    const batch = readCsv(await measure(args), 'trials.csv');
    holds += batch.reduce((sum, row) => sum + (row.verdict === 'ok' ? Number(row.acquisitions) : 0), 0);
    rows.push(...batch);
  }
  const bad = rows.filter(({ verdict }) => verdict !== 'ok' && verdict !== 'inconclusive').length;
  const measured = `${holds} holds, ${bad} of ${rows.length} trials accused`;
  yield { name: 'soak: flock(1)', measured, target: '10,000 and none', met: holds >= HOLDS && bad === 0 };
}

const SCRIPT = 'for n in 1 2 3 4 5 6; do [ -e "$0.$n" ]; done; mkdir "$0" 2>/dev/null || exit 1; "$1"; rmdir "$0"';

interface Cost {
  count: number;
  /** For each schedule, with the search's start and end. */
  ms: number;
  mb: number;
  runnerMb: number;
}

async function searchFor(seconds: number): Promise<Cost> {
  const flags = `--procs 2 --crashes 0 --pauses 0 --from free --strategy plain --budget ${seconds}s`.split(' ');
  const run = await measure(['explore', '--locks', `exec:sh -c '${SCRIPT}' {lock} {hold}`, ...flags], 'family');
  const count = Number(readCsv(run, 'explore.csv')[0]?.schedules);
  return { count, ms: (1000 * run.seconds) / count, mb: run.totalMb, runnerMb: run.runnerMb };
}

/** A schedule runs the script three times: for two contenders, and for a newcomer. Like a search, this uses two cores. */
async function timeUntraced(): Promise<number> {
  const schedules = 1000;
  const folder = scratchFolder();
  await execa('sh', ['-c', `printf '#!/bin/sh\\n' >hold; chmod +x hold`], { cwd: folder });
  const loop = `for i in $(seq ${(3 * schedules) / 2}); do sh -c '${SCRIPT}' "$0" ${folder}/hold; done`;
  const start = now();
  await Promise.all([0, 1].map((lane) => execa('sh', ['-c', loop, `${folder}/${lane}`])));
  return (now() - start) / schedules;
}

async function* measureCost(): AsyncGenerator<Figure> {
  const short = await searchFor(30);
  const beforeMs = await timeUntraced();
  const long = await searchFor(Math.ceil((10_500 * short.ms) / 1000));
  const plainMs = (beforeMs + (await timeUntraced())) / 2;
  const compare = ({ ms }: Cost): string =>
    `${ms.toFixed(1)} ms, ${(ms / plainMs).toFixed(2)}x of ${plainMs.toFixed(1)} ms untraced`;
  yield {
    name: `tracer: a schedule of two shell contenders, of ${short.count}`,
    measured: compare(short),
    target: 'at most 3x',
    met: short.ms <= 3 * plainMs,
  };
  yield { name: `  of ${long.count}`, measured: compare(long) };
  yield {
    name: `  memory (PSS) at ${short.count} and ${long.count} schedules`,
    measured: `${short.mb.toFixed(0)} MB, ${long.mb.toFixed(0)} MB`,
    target: 'within 15%',
    met: long.count >= 10_000 && long.mb <= 1.15 * short.mb,
  };
  yield {
    name: "  the runner's peak size, which has the search's states",
    measured: `${short.runnerMb.toFixed(0)} MB, ${long.runnerMb.toFixed(0)} MB`,
  };
}

const PARTS = { flaws: findFlaws, soak: soakFlock, cost: measureCost };

/** TRACER_PARTS may name some of them. */
export default async function* tracer(): AsyncGenerator<Figure> {
  const wanted = process.env.TRACER_PARTS?.split(',');
  for (const [name, part] of Object.entries(PARTS)) if (wanted?.includes(name) ?? true) yield* part();
}
