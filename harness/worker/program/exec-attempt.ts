// One run of an `exec:` command as an attempt: it holds the lock for as long as `{hold}` runs.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Hold } from '../../../locks/support/contract.ts';
import { HOLDER_GONE } from '../../history/events.ts';
import { answersToPid, readStatFields } from '../../support/process-tree.ts';
import { defer } from '../../support/waiting.ts';
import type { CommandRun } from './command-run.ts';
import { awaitTidying, isTerminating } from './end.ts';
import type { HoldNews, HoldPipe } from './hold-pipe.ts';

const CHECK_EVERY_MS = 20;
/** Half the time after which a command has hung. */
const TIDYING_MS = 10_000;
export const HELD_TWICE =
  'the command ran {hold} more than once, or after it had ended and its background had gone to sleep; one run is one attempt';

function isAlive(pid: number): boolean {
  return answersToPid(pid) && readStatFields(pid)[0] !== 'Z';
}

export class ExecAttempt {
  private readonly run: CommandRun;
  private readonly pipe: HoldPipe;
  private readonly onError: (error: Error) => void;
  private readonly begun = defer();
  private holder: number | undefined;
  private isOver = false;
  private hasLeft = false;
  private checking: NodeJS.Timeout | undefined;

  /** `onError` is for what goes wrong while nobody is waiting. */
  constructor(run: CommandRun, pipe: HoldPipe, onError: (error: Error) => void) {
    this.run = run;
    this.pipe = pipe;
    this.onError = onError;
    pipe.onNews = (news: HoldNews): void => this.hear(news);
  }

  /** Null if the command ends without having run `{hold}`. */
  async untilHeld(): Promise<Hold | null> {
    await Promise.race([this.begun.promise, this.run.ended]);
    // It may have left the attempt to a process in the background.
    await this.run.background.untilIdle(() => this.holder !== undefined || this.run.wasKilled);
    this.isOver = true;
    if (this.run.failure) throw this.run.failure;
    const { holder } = this;
    // The news that it has begun can be heard after the kill that ends its trial.
    if (holder === undefined || this.run.wasKilled) return null;
    let wasGone = false;
    this.checking = setInterval(() => {
      // One more round, for a SIGTERM that was sent to us both.
      if (wasGone && !isTerminating()) this.onError(this.explainLoss());
      wasGone = !isAlive(holder);
    }, CHECK_EVERY_MS);
    return { release: (): Promise<void> => this.release(holder) };
  }

  private hear(news: HoldNews): void {
    if ('ended' in news) this.hasLeft = true;
    else if (this.holder !== undefined || this.isOver) this.onError(new Error(HELD_TWICE));
    else {
      this.holder = news.begun;
      this.begun.resolve();
    }
  }

  /** Only its answer proves that `{hold}` ran until now. */
  private async release(holder: number): Promise<void> {
    clearInterval(this.checking);
    this.pipe.letGo();
    await this.run.ended;
    while (!this.hasLeft && !isTerminating() && isAlive(holder)) await sleep(1);
    if (!this.hasLeft) await sleep(CHECK_EVERY_MS);
    if (!this.hasLeft && !isTerminating()) throw this.explainLoss();
    if (this.run.failure) throw this.run.failure;
    if (isTerminating()) await awaitTidying(this.run.child, TIDYING_MS);
  }

  private explainLoss(): Error {
    clearInterval(this.checking);
    const message =
      this.run.failure?.message ?? `the command ended {hold} before it was let go${this.run.stderr.remark}`;
    return Object.assign(new Error(message), { code: HOLDER_GONE });
  }
}
