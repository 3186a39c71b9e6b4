import type { History } from '../history/events.ts';
import type { Pace } from '../hosts/host.ts';
import type { Finding } from '../judge/judge.ts';
import type { Setting, Timing } from './setting.ts';
import type { Trial } from './trial.ts';

/** One case of an experiment, such as a crash point. The cases share the trials, in turn. */
export interface Variant {
  name: string;
  /** The call after which its victim is killed, for the report. */
  crashPoint?: History['header']['crashPoint'];
  /** For each finding that it is after, one sentence: what has then happened, and what locks usually do about it. */
  explains?: Partial<Record<Finding, string>>;
  /** What about it is not real, if that depends on the machine or the lock. For the manifest. */
  simulates?: string;
}

/** Runs a script once, outside the results, to learn how the lock behaves. */
export type Survey = (script: (trial: Trial) => Promise<void>) => Promise<History>;

/** What a report may compare across locks. A failover is from a leader's kill -9, or its SIGTERM, while others wait. */
export type Measure = 'exclusion' | 'crash-failover' | 'clean-failover' | 'throughput';

/** What an audit asks of a lock. */
export type Question =
  | 'exclusion'
  | 'handover'
  | 'crash'
  | 'reboot'
  | 'pause'
  | 'clocks'
  | 'users'
  | 'containers'
  | 'kin'
  | 'errors'
  | 'network'
  | 'store';

export interface AuditPart {
  /** The questions that it helps to answer. */
  asks: [Question, ...Question[]];
  /** It is cheap and often finds a flaw, so it comes before the search. */
  comesFirst?: boolean;
  /** If it needs more than two. */
  procs?: number;
  /** If it needs more than one for each case. */
  trials?: number;
}

/** The default export of a file in experiments/. */
export interface Experiment<Case extends Variant = Variant> {
  name: string;
  /** One line that a newcomer understands. */
  description: string;
  /** Its outcome depends on having the cores to itself, so its trials are not overlapped. */
  runsAlone?: boolean;
  /** Until it starts a second contender it needs little room, and a wait there changes nothing. So it may begin early. */
  beginsAlone?: boolean;
  /** It also suits a command that has an invariant and no `{hold}`. */
  needsNoHolder?: boolean;
  /** Its gap is mostly the experiment's own waiting, so the table does not show it. */
  hidesGap?: boolean;
  /** Puts its trials in the report's charts of that. */
  measures?: Measure;
  /** What about its fault is not real, for the manifest. */
  simulates?: string;
  /** More processes would show no more, so --procs is lowered to this, and recorded so. */
  maxProcs?: number;
  /** The lease is raised to this, and recorded as raised. */
  minLeaseMs?: number;
  /** About how long a trial takes, if far from the usual. Only for telling how long a run will take. */
  expectMs?(cell: { pace: Pace; timing: Timing }): number;
  /** An audit runs the built-in experiments that have this. */
  audit?: AuditPart;
  /** Set by lockrace on a user's own: the file that it came from. */
  file?: string;
  /** Why it has no bearing on this lock or filesystem, if so. Its trials are `unsupported`, and an audit misses nothing. */
  inapplicable?(setting: Setting): string | undefined;
  /** Why it cannot be run here, if so. */
  unsupported?(setting: Setting): string | undefined | Promise<string | undefined>;
  variants?(setting: Setting, survey: Survey): Case[] | Promise<Case[]>;
  /** One trial. When it returns, the runner lets every contender release and leave. */
  run(trial: Trial, variant: Case): Promise<void>;
}
