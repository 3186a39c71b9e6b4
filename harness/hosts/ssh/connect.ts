// One connection: the system's ssh starts Node on the host, and the agent travels to it over standard input.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { formatDuration } from '../../support/duration.ts';
import { causeOf, codeOf, oneLine, UsageError } from '../../support/errors.ts';
import { compiled } from '../../support/package.ts';
import { quoteCommand } from '../../support/shell.ts';
import { settlesWithin } from '../../support/waiting.ts';
import { entrust, signalGroup } from '../reaper.ts';
import { AGENT_FILE, Agent } from '../remote/agent.ts';
import { Link } from '../remote/link.ts';
import type { SshTarget } from './flags.ts';

export interface Connection {
  name: string;
  agent: Agent;
  /** Resolves once the agent has cleaned up, or has had the time to. */
  close(): Promise<void>;
}

/** The runner gives a silent host up well before that host's agent gives up the runner. */
export const SILENCE_MS = 10_000;
const AGENT_SILENCE_MS = 30_000;
const TICK_MS = 25;
const CONNECT_MS = 30_000;
const CALL_MS = 60_000;
const CLOSE_MS = 35_000;
const STDERR_TAIL = 2000;
const OLDEST_NODE = 20;
/** The exit statuses of a Node that is too old, of a shell that cannot run a command, and of ssh itself. */
const STATUS = { tooOld: 86, notRunnable: 126, notFound: 127, ssh: 255 };

/** No prompt, terminal, escape character or forwarding, and no master connection that would outlive the run. */
const OPTIONS = ['-T', '-a', '-x', '-e', 'none'].concat(
  ['BatchMode=yes', 'ClearAllForwardings=yes', 'ControlMaster=no', 'RemoteCommand=none'].flatMap((one) => ['-o', one]),
);

/** For any Node and any login shell: old syntax, one line, and no single quote, backslash or exclamation mark. */
function bootstrap(bytes: number): string {
  return [
    `if (parseInt(process.versions.node) < ${OLDEST_NODE}) { console.error(process.version); process.exit(${STATUS.tooOld}) }`,
    `var source = Buffer.alloc(${bytes}), got = 0;`,
    'while (got < source.length) got += require("fs").readSync(0, source, got, source.length - got) || process.exit(1);',
    'Function("require", String(source))(require)',
  ].join(' ');
}

function explain({ name, node }: SshTarget, status: number | null, stderr: string): string {
  // A banner comes first, and ssh's reason last.
  const reason = oneLine(stderr.trim().split('\n').slice(-2).join('\n'), 300);
  const remedy = `install Node ${OLDEST_NODE} or later there, or give its path with --ssh-node`;
  if (status === STATUS.tooOld) return `${name} has too old a Node (${/v[\d.]+$/.exec(reason)?.[0]}): ${remedy}`;
  // csh exits with 1.
  if (status === STATUS.notFound || status === STATUS.notRunnable || reason.endsWith('Command not found.')) {
    return `${name} has no Node ("${node}" cannot be run over ssh): ${remedy}`;
  }
  if (status === STATUS.ssh) return `cannot reach ${name}: ${reason || 'ssh gave no reason'}`;
  return `cannot start Node on ${name}: ${reason || `it ended with status ${status}`}`;
}

/** Throws a UsageError that names the host. */
export async function connect(target: SshTarget, signal: AbortSignal): Promise<Connection> {
  const { name, args, node } = target;
  const source = readFileSync(compiled(AGENT_FILE));
  const command = quoteCommand([node, '-e', bootstrap(source.length)]);
  // In a group of its own, so that Ctrl-C leaves the connection up for cleaning.
  const ssh = spawn('ssh', [...OPTIONS, ...args, command], { detached: true });
  const { pid } = ssh;
  if (pid === undefined) {
    const error = await new Promise((done) => ssh.once('error', done));
    const cause =
      codeOf(error) === 'ENOENT' ? "it is not installed (Debian's package is openssh-client)" : causeOf(error);
    throw new UsageError(`--ssh cannot run ssh: ${cause}`);
  }
  ssh.once('exit', entrust(pid));
  const exited = new Promise((done) => ssh.once('exit', done));
  const drained = new Promise((done) => ssh.once('close', done));
  let stderr = '';
  ssh.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-STDERR_TAIL);
  });

  const link = new Link({ name, input: ssh.stdout, output: ssh.stdin, tickMs: TICK_MS, silenceMs: SILENCE_MS });
  ssh.stdin.write(source);
  const hangUp = async (graceMs: number): Promise<void> => {
    link.drop('the connection was closed');
    if (!(await settlesWithin(exited, graceMs))) signalGroup(pid, 'SIGKILL');
    await exited;
    await settlesWithin(drained, 1000);
    for (const pipe of ssh.stdio) pipe?.destroy();
  };

  const giveUp = (): void => link.drop('the run was stopped');
  signal.addEventListener('abort', giveUp);
  const answered = await settlesWithin(link.ready, CONNECT_MS);
  signal.removeEventListener('abort', giveUp);
  if (!answered || link.loss) {
    await hangUp(answered && !signal.aborted ? 5000 : 0);
    if (!answered) throw new UsageError(`cannot reach ${name}: no answer in ${formatDuration(CONNECT_MS)}`);
    throw new UsageError(explain(target, ssh.exitCode, stderr));
  }
  const agent = new Agent(link, await link.ready, CALL_MS);
  // Should this fail, so will the next call.
  agent.expectTicks(AGENT_SILENCE_MS).catch(() => {});
  return { name, agent, close: (): Promise<void> => hangUp(link.loss ? 1000 : CLOSE_MS) };
}
