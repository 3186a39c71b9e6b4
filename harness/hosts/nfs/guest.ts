// A booted guest: an agent on each port that is asked for, and one account of how it broke, if it does.
import { formatDuration } from '../../support/duration.ts';
import { HarnessError, messageOf } from '../../support/errors.ts';
import { compiled } from '../../support/package.ts';
import { quoteCommand } from '../../support/shell.ts';
import { settlesWithin } from '../../support/waiting.ts';
import { childEnvironment } from '../reaper.ts';
import { AGENT_FILE, Agent } from '../remote/agent.ts';
import { Link } from '../remote/link.ts';
import type { GuestProcess } from './guest-process.ts';
import { guestScript } from './image.ts';

/** Where agents and workers find the guest's busybox, the origin's disk and their client's mount. */
export const PATHS = { tools: '/lockrace/tools', disk: '/lockrace/disk', mount: '/lockrace/nfs' };

const SKIP_PIDS_FILE = 'harness/hosts/nfs/skip-pids-main.cjs';
/** Histories are on the guest's own clock, so ticks only show that it lives, and keep estimates fresh. */
const TICK_MS = 1000;
/** User-Mode Linux stops listening to a serial port, for good, once its 4 KB buffer has been nearly full. */
const WINDOW_BYTES = 3800;
/** How long the guest gets to end by itself, so that its last words and its status are known. */
const LAST_WORDS_MS = 1000;

/** A command for an agent: one of the guest's scripts, run among the guest's own files. */
export function scriptCommand(name: string, ...args: (string | number)[]): string[] {
  const enter = [`${PATHS.tools}/nsenter`, '-m', '-t', '1', '/bin/env', '-i'];
  return [...enter, '/bin/sh', `/host${guestScript(name)}`, ...args.map(String)];
}

export class Guest {
  /** Set as soon as it is known to be broken. Its message gains the console's tail in `explain`. */
  failure: HarnessError | undefined;

  private readonly process: GuestProcess;
  private readonly remedy: string;
  private readonly patienceMs: number;
  private readonly links: Link[] = [];
  private isUp = false;
  private explained: Promise<HarnessError> | undefined;

  /** `patienceMs` is how long it may take to boot, to run a script, or to answer. `remedy` is for a boot that fails. */
  constructor(process: GuestProcess, patienceMs: number, remedy: string) {
    this.process = process;
    this.remedy = remedy;
    this.patienceMs = patienceMs;
  }

  /** Port 0 must come first: its agent belongs to no client, and the guest ends with it. Pids rise with `pidRank`. */
  async startAgent(port: number, pidRank = 0): Promise<Agent> {
    const { socket, open } = this.process.ports[port] as GuestProcess['ports'][number];
    const agent = [process.execPath, compiled(SKIP_PIDS_FILE), compiled(AGENT_FILE), String(pidRank)];
    const start = quoteCommand(['unshare', '-m', '-p', '-f', 'sh', `/host${guestScript('agent')}`, ...agent]);
    const prepare = port === 0 ? [quoteCommand(['.', `/host${guestScript('prepare')}`])] : [];
    // Node itself may need it. The rest of the environment is too long to send before the agent can give receipts.
    const libraries = `export LD_LIBRARY_PATH=${quoteCommand([process.env.LD_LIBRARY_PATH ?? ''])}`;
    // The port's shell reads one line, and a path or a variable may hold a line break.
    const script = Buffer.from([...prepare, libraries, 'ulimit -n 65536', start].join('\n'));

    const link = new Link({
      name: 'it',
      input: socket,
      output: socket,
      tickMs: TICK_MS,
      silenceMs: this.patienceMs,
      windowBytes: WINDOW_BYTES,
    });
    void open.then(() => link.loss ?? socket.write(`eval "$(echo ${script.toString('base64')} | base64 -d)"\n`));
    this.links.push(link);
    void link.ended.then((loss) => this.explain(loss));
    if (!(await settlesWithin(link.ready, this.patienceMs)))
      link.drop(`no word for ${formatDuration(this.patienceMs)}`);
    const started = new Agent(link, await link.ready, this.patienceMs);
    // Workers get the runner's, as they do on a local disk. A `cmd:` program starts far more slowly here.
    await started.setEnvironment({ ...childEnvironment(), LOCKRACE_GREETING_MS: '60000' });
    return started;
  }

  /** Waits for the work that makes the guest ready for trials. */
  async boot<T>(work: Promise<T>): Promise<T> {
    const result = await this.guard(work);
    this.isUp = true;
    return result;
  }

  /** Any failure of the harness's own work in the guest ends the guest, and is thrown with the console's tail. */
  async guard<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (error) {
      throw await this.explain(error);
    }
  }

  async within(work: Promise<unknown>, what: string): Promise<void> {
    if (!(await settlesWithin(work, this.patienceMs))) {
      throw new HarnessError(`${what} took over ${formatDuration(this.patienceMs)}`);
    }
  }

  async close(): Promise<void> {
    this.explained ??= Promise.resolve(new HarnessError('the NFS guest was shut down'));
    for (const link of this.links) link.drop('the guest has ended');
    await this.process.kill();
  }

  /** The first cause stands for all later ones. */
  private explain(cause: unknown): Promise<HarnessError> {
    if (this.explained) return this.explained;
    const what = this.isUp ? 'failed' : 'did not boot';
    const failure = new HarnessError(`the NFS guest ${what}: ${messageOf(cause)}`);
    this.failure = failure;
    this.explained = settlesWithin(this.process.ended, LAST_WORDS_MS).then(async (ended) => {
      if (ended) failure.message = `the NFS guest ${what}: ${await this.process.ended}`;
      await this.close();
      const tail = this.process.consoleTail().replace(/^/gm, '  | ');
      failure.message += this.process.consoleTail() ? `\nThe end of its console:\n${tail}` : '\nIts console is empty.';
      if (what === 'did not boot') failure.message += `\n${this.remedy}`;
      return failure;
    });
    return this.explained;
  }
}
