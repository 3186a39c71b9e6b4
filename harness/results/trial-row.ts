// A row of trials.csv. Columns are only ever added, at the end.
import type { TrialHeader } from '../history/events.ts';
import { FINDINGS, type Judgement, totalMs, type Verdict } from '../judge/judge.ts';
import { round } from '../support/numbers.ts';

export interface TrialRow {
  experiment: string;
  variant: string;
  lock: string;
  fs: string;
  procs: number;
  lease_ms: number;
  trial: number;
  seed: number;
  verdict: Verdict;
  max_leaders?: number;
  gap_ms?: number;
  wedge_after_ms: number;
  fault?: string;
  fault_fired?: boolean;
  detail?: string;
  multi_leader: boolean;
  damaged: boolean;
  error: boolean;
  unsupported: boolean;
  inconclusive: boolean;
  wedged: boolean;
  overlap_ms?: number;
  stale_belief_ms?: number;
  expected_errors: number;
  renew_ms: number;
  watch_ms: number;
  lease_raised_from_ms?: number;
  cold: boolean;
  hosts: number;
  lock_version?: string;
  kernel: string;
  nfs_version?: string;
  mount_options?: string;
  history: string;
  accepted_writes?: number;
  refused_writes?: number;
  lost_updates?: number;
  out_of_order_writes?: number;
  pause_ms?: number;
  evicted?: boolean;
  acquisitions?: number;
  acquisitions_per_s?: number;
  wait_p50_ms?: number;
  wait_p95_ms?: number;
  wait_max_ms?: number;
  overtakes?: number;
  calls_per_handover?: number;
  gap_low_ms?: number;
  gap_high_ms?: number;
  started_at?: string;
  duration_ms?: number;
  load?: number;
  attempts_overlapped?: boolean;
  rival_attempts?: number;
  cases?: number;
  dropped: boolean;
  lock_options?: string;
  waits_given_up?: number;
}

export const TRIAL_COLUMNS = `experiment variant lock fs procs lease_ms trial seed verdict max_leaders gap_ms
  wedge_after_ms fault fault_fired detail multi_leader damaged error unsupported inconclusive wedged overlap_ms
  stale_belief_ms expected_errors renew_ms watch_ms lease_raised_from_ms cold hosts lock_version kernel nfs_version
  mount_options history accepted_writes refused_writes lost_updates out_of_order_writes pause_ms evicted acquisitions
  acquisitions_per_s wait_p50_ms wait_p95_ms wait_max_ms overtakes calls_per_handover gap_low_ms gap_high_ms started_at
  duration_ms load attempts_overlapped rival_attempts cases dropped lock_options
  waits_given_up`.split(/\s+/) as (keyof TrialRow)[];

function tidy(value: number | undefined): number | undefined {
  return value === undefined ? undefined : round(value, 3);
}

/** `history` is the path of the trial's history, relative to the run's folder. */
export function toTrialRow(header: TrialHeader, judgement: Judgement, history: string): TrialRow {
  const { verdict, findings, holds, gap, gapBoundsMs, rivals, overlaps, resource, pause, traffic } = judgement;
  return {
    experiment: header.experiment,
    variant: header.variant,
    lock: header.lock,
    fs: header.fs,
    procs: header.procs,
    lease_ms: header.leaseMs,
    trial: header.trial,
    seed: header.seed,
    verdict,
    max_leaders: holds.length > 0 || verdict === 'wedged' ? judgement.maxLeaders : undefined,
    gap_ms: tidy(gap && totalMs([gap])),
    wedge_after_ms: header.wedgeAfterMs,
    fault: judgement.faults.join('; ') || undefined,
    fault_fired: judgement.faultFired,
    detail: FINDINGS.flatMap((finding) => findings[finding] ?? []).join('; ') || undefined,
    multi_leader: findings['multi-leader'] !== undefined,
    damaged: findings.damaged !== undefined,
    error: findings.error !== undefined,
    unsupported: findings.unsupported !== undefined,
    inconclusive: findings.inconclusive !== undefined,
    wedged: findings.wedged !== undefined,
    overlap_ms: overlaps.length > 0 ? tidy(totalMs(overlaps)) : undefined,
    stale_belief_ms: tidy(judgement.staleBeliefMs),
    expected_errors: judgement.expectedErrors,
    renew_ms: header.renewMs,
    watch_ms: header.watchMs,
    lease_raised_from_ms: header.leaseRaisedFromMs,
    cold: header.cold,
    hosts: header.hosts,
    lock_version: header.lockVersion,
    kernel: header.kernel,
    nfs_version: header.nfsVersion,
    mount_options: header.mountOptions,
    history,
    accepted_writes: resource?.acceptedWrites,
    refused_writes: resource?.refusedWrites,
    lost_updates: resource?.lostUpdates,
    out_of_order_writes: resource?.outOfOrderWrites,
    pause_ms: pause?.lengthMs,
    evicted: pause?.evicted,
    acquisitions: traffic?.acquisitions,
    acquisitions_per_s: tidy(traffic?.acquisitionsPerSecond),
    wait_p50_ms: tidy(traffic?.waitP50Ms),
    wait_p95_ms: tidy(traffic?.waitP95Ms),
    wait_max_ms: tidy(traffic?.waitMaxMs),
    overtakes: traffic?.overtakes,
    calls_per_handover: tidy(traffic?.callsPerHandover),
    gap_low_ms: tidy(gapBoundsMs?.[0]),
    gap_high_ms: tidy(gapBoundsMs?.[1]),
    started_at: header.startedAt,
    duration_ms: header.durationMs,
    load: header.load,
    attempts_overlapped: rivals === undefined ? undefined : rivals > 0,
    rival_attempts: rivals,
    cases: header.cases,
    dropped: findings.dropped !== undefined,
    lock_options: header.lockOptions,
    waits_given_up: judgement.waitsGivenUp || undefined,
  };
}
