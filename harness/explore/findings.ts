// From a state that looks like a finding to one that is: shrunk, replayed in real time, and judged.
import type { History } from '../history/events.ts';
import { draftTrace } from './make-trace.ts';
import { replay } from './replay.ts';
import type { Rules } from './rules.ts';
import type { Runner } from './runner.ts';
import { shrink } from './shrink.ts';
import type { Bounds, State } from './state.ts';
import type { Trace, TraceVerdict } from './trace.ts';

/** Of each kind. More would only be the same artefact of the virtual clock again. */
const MAX_CANDIDATES = 4;

export interface Finding {
  trace: Trace;
  history: History;
  /** Those of the search that met it. */
  bounds: Bounds;
}

/** Works beside the search, since a replay mostly waits. */
export class Findings {
  readonly confirmed = new Map<TraceVerdict, Finding>();
  /** Why a candidate was dropped. A search that dropped one has not shown that there is nothing. */
  doubt: string | undefined;
  failure: { error: unknown } | undefined;

  private readonly runner: Runner;
  private readonly onFinding: (finding: Finding) => void;
  private readonly queues = new Map<TraceVerdict, { taken: number; done: Promise<void> }>();

  constructor(runner: Runner, onFinding: (finding: Finding) => void) {
    this.runner = runner;
    this.onFinding = onFinding;
  }

  /** Whether another candidate of this kind would be looked at. */
  wants(verdict: TraceVerdict): boolean {
    return !this.confirmed.has(verdict) && (this.queues.get(verdict)?.taken ?? 0) < MAX_CANDIDATES;
  }

  offer(verdict: TraceVerdict, state: State, rules: Rules): void {
    if (!this.wants(verdict)) return;
    const { taken = 0, done = Promise.resolve() } = this.queues.get(verdict) ?? {};
    const next = done.then(() => this.confirm(verdict, state, rules));
    this.queues.set(verdict, {
      taken: taken + 1,
      done: next.catch((error: unknown) => void (this.failure ??= { error })),
    });
  }

  async settle(): Promise<void> {
    await Promise.all([...this.queues.values()].map(({ done }) => done));
  }

  private async confirm(verdict: TraceVerdict, found: State, rules: Rules): Promise<void> {
    if (this.confirmed.has(verdict) || this.failure) return;
    const { lab } = this.runner;
    const draft = draftTrace(await shrink(found, verdict, rules, this.runner), verdict, lab);
    const { status, detail, followed, history } = await replay(draft, lab);
    if (status !== 'reproduced') {
      this.doubt ??= `a schedule that was ${verdict} under the virtual clock was not in real time: ${detail}`;
      return;
    }
    const finding = { trace: { ...draft, detail, steps: followed }, history, bounds: rules.bounds };
    this.confirmed.set(verdict, finding);
    this.onFinding(finding);
  }
}
