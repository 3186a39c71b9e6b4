// What the runner can have done on another kernel, and the hosts that it makes of that.
import { formatDuration } from '../../support/duration.ts';
import { HarnessError, oneLine } from '../../support/errors.ts';
import { settlesWithin } from '../../support/waiting.ts';
import type { Exit, Host, LaunchOptions, WorkerProcess } from '../host.ts';
import { CallFailed, ContactLost, type Link } from './link.ts';
import type { AgentFacts, CallArgs, CallName, CallResult, CommandResult, Survey } from './wire.ts';

/** The agent's one file, for `compiled`. */
export const AGENT_FILE = 'harness/hosts/remote/agent-main.cjs';

export interface RemoteHostSpec extends Pick<Host, 'name' | 'identity' | 'dirPath' | 'modulePath'> {
  /** Where the worker's file is on that kernel. */
  workerPath: string;
  /** Runs each of this host's workers, outside any wrapper of the worker's own. It must not change their clock. */
  wrapper?: string[];
}

/** Every method rejects with a HarnessError: `CallFailed`, or `ContactLost`. */
export class Agent {
  readonly link: Link;
  readonly facts: AgentFacts;
  private readonly patienceMs: number;

  /** `facts` are what `link.ready` gave. A call that takes longer than `patienceMs` is killed, and fails. */
  constructor(link: Link, facts: AgentFacts, patienceMs: number) {
    this.link = link;
    this.facts = facts;
    this.patienceMs = patienceMs;
  }

  host({ workerPath, wrapper: outer = [], ...rest }: RemoteHostSpec): Host {
    const launch = ({ wrapper = [], onLine }: LaunchOptions): WorkerProcess =>
      this.launch([...outer, ...wrapper, this.facts.node, workerPath], onLine);
    return { ...rest, clock: this.link.clock, launch };
  }

  /** Waits for the command's output to close, so a daemon that it leaves behind must write elsewhere. */
  run(command: string[], patienceMs?: number): Promise<CommandResult> {
    return this.ask('run', { command }, command.join(' '), patienceMs);
  }

  /** Like `run`, but fails unless the command succeeds. Returns its output. */
  async check(command: string[], patienceMs?: number): Promise<string> {
    const { code, signal, stdout, stderr } = await this.run(command, patienceMs);
    if (code === 0) return stdout;
    throw new CallFailed(oneLine(stderr) || `${command[0]} ended with ${signal ?? `status ${code}`}`);
  }

  async setEnvironment(variables: NodeJS.ProcessEnv): Promise<void> {
    await this.ask('setEnvironment', { variables }, 'answering');
  }

  async makeDir(path: string, wrapper?: string[]): Promise<void> {
    if (wrapper) await this.check([...wrapper, 'mkdir', '--', path]);
    else await this.ask('makeDir', { path }, `making ${path}`);
  }

  /** Costs a process, so give it many paths at once. */
  async remove(paths: string[], wrapper: string[] = []): Promise<void> {
    await this.check([...wrapper, 'rm', '-rf', '--', ...paths]);
  }

  /** Makes its folders too. Not for a mount that may hang. */
  async writeFile(path: string, bytes: Buffer): Promise<void> {
    await this.ask('writeFile', { path, base64: bytes.toString('base64') }, `writing ${path}`);
  }

  /** A private folder, which the agent removes when contact ends. */
  makeTemp(): Promise<string> {
    return this.ask('makeTemp', {}, 'making a temporary folder');
  }

  survey(path: string): Promise<Survey> {
    return this.ask('survey', { path }, `looking at ${path}`);
  }

  /** When contact ends, however it ends, the agent runs these in turn for as long as they succeed. */
  async atEnd(commands: string[][]): Promise<void> {
    await this.ask('atEnd', { commands }, 'answering');
  }

  /** Has the agent clean up and end if it hears nothing for this long: a cut network does not close a stream. */
  async expectTicks(withinMs: number): Promise<void> {
    await this.ask('expectTicks', { withinMs }, 'answering');
  }

  private async ask<Name extends CallName>(
    name: Name,
    args: CallArgs<Name>,
    doing: string,
    patienceMs: number = this.patienceMs,
  ): Promise<CallResult<Name>> {
    const { id, result } = this.link.call(name, args);
    if (await settlesWithin(result, patienceMs)) return result;
    this.link.order(['signal', id, 'SIGKILL']);
    throw new CallFailed(`${oneLine(doing, 200)} took over ${formatDuration(patienceMs)} on ${this.link.name}`);
  }

  private launch(command: string[], onLine: (line: string) => void): WorkerProcess {
    const { link } = this;
    let hasSpoken = false;
    const { id, result } = link.call('launch', { command }, (line) => {
      hasSpoken = true;
      onLine(line);
    });
    return {
      send: (line: string): void => link.order(['send', id, line]),
      openGate: (line: string): void => link.order(['gate', id, line]),
      signal: (signal: NodeJS.Signals): void => link.order(['signal', id, signal]),
      exited: result.catch((error: Error): Exit => {
        if (!(error instanceof ContactLost))
          throw new HarnessError(`cannot start a worker on ${link.name}: ${error.message}`);
        // One that is lost before its first word was never known to start, and its lock is not to blame for not loading.
        if (!hasSpoken) throw error;
        return { lost: error.message };
      }),
    };
  }
}
