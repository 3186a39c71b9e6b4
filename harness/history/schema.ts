// What a saved history must hold. Fields and types of event are added without a new version, so any that are not named
// here pass unchecked. A field is required only if a verdict could be wrong without it.
import { z } from 'zod';
import type { HistoryEvent } from './events.ts';

const text = z.string();
const number = z.number();
const flag = z.boolean();

type Shape = Record<string, z.ZodType>;

function fields(required: Shape, optional: Shape = {}): z.ZodType {
  return z.object({ ...z.object(optional).partial().shape, ...required });
}

export const HEADER = fields(
  {
    ...{ experiment: text, variant: text, lock: text, expires: flag, fs: text, procs: number, trial: number },
    ...{ leaseMs: number, watchMs: number, wedgeAfterMs: number },
  },
  {
    ...{ cases: number, lockVersion: text, external: flag, kernel: text, nfsVersion: text, mountOptions: text },
    ...{ hosts: number, cold: flag, leaseRaisedFromMs: number, renewMs: number, slackMs: number, seed: number },
    ...{ startedAt: text, durationMs: number, load: number, crashPoint: fields({ index: number, name: text }) },
    ...{ explains: z.record(text, text), simulates: text, tokensRise: flag, lockOptions: text },
  },
);

function event(required: Shape = {}, optional: Shape = {}): z.ZodType {
  return fields({ type: text, t: number, ...required }, { by: number, ...optional });
}

const who = number;
const since = number;
const ANY_EVENT = event();
const BY_CONTENDER = event({ who });
const WITH_MESSAGE = event({}, { message: text });
const CALL = event(
  { who },
  { phase: text, index: number, name: text, path: text, result: text, source: text, shown: text },
);

const EVENTS = new Map<unknown, z.ZodType>(
  Object.entries({
    acquired: event({ who, since }, { token: number }),
    refused: event({ who }, { since }),
    renewed: event({ who, since }, { heartbeat: flag }),
    lost: event({ who, since }, { atOnce: flag }),
    releasing: BY_CONTENDER,
    released: BY_CONTENDER,
    error: event(
      { who, since },
      { phase: text, message: text, code: text, injected: flag, mayBeTimeLimit: flag, uncaught: flag },
    ),
    call: CALL,
    held: CALL,
    wanting: BY_CONTENDER,
    queued: BY_CONTENDER,
    churned: event({ who }, { calls: number }),
    launched: BY_CONTENDER,
    'background-ended': BY_CONTENDER,
    ended: event({ who }, { code: number, signal: text, wins: flag, goesOn: flag, stderr: text }),
    invariant: event({ status: number, done: number }, { killed: number, output: text }),
    'write-refused': event({ who }, { token: number }),
    handling: BY_CONTENDER,
    resource: event({ writes: z.array(fields({ value: number }, { token: number })) }),
    fired: event({ kind: text }, { who }),
    joined: event({ who }, { host: text }),
    fault: event(
      { kind: text },
      { label: text, who, onHolder: flag, startsGap: flag, endsHold: flag, barsGrants: flag, lengthMs: number },
    ),
    'release-ordered': BY_CONTENDER,
    spared: BY_CONTENDER,
    outage: event({}, { only: z.array(who), isHold: flag }),
    discarded: BY_CONTENDER,
    exit: event({ who }, { code: number, signal: text, stderr: text }),
    hung: event({ who }, { message: text }),
    'gave-up': event({}, { left: z.array(text), stranded: flag }),
    inconclusive: WITH_MESSAGE,
    unsupported: WITH_MESSAGE,
    failed: WITH_MESSAGE,
  } satisfies Partial<Record<HistoryEvent['type'], z.ZodType>>),
);

export function schemaOfEvent(type: unknown): z.ZodType {
  return EVENTS.get(type) ?? ANY_EVENT;
}
