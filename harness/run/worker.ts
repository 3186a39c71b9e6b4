// The runner's handle on one worker process: requests and their replies, and a listener for everything else.
import type { Exit, Host, LaunchOptions, WorkerProcess } from '../hosts/host.ts';
import { settlesWithin } from '../support/waiting.ts';
import {
  type ArgsOf,
  type CommandName,
  type Controlled,
  encodeLine,
  type Message,
  type Note,
  type Reply,
  type Report,
  type Request,
  type ResultOf,
  type Terms,
} from '../worker/protocol.ts';
import type { Tasks } from '../worker/task-table.ts';

export interface WorkerListener {
  onMessage(message: Report | Note): void;
  onExit(exit: Exit): void;
}

/** The worker could not carry out a request. */
export class RequestFailed extends Error {}

/** A process stuck in the kernel, as on a dead NFS mount, can outlast SIGKILL. */
const REAP_MS = 10_000;

let launches = 0;

export class Worker {
  /** Rises with each launch, as a pid does until pids wrap round. */
  readonly serial = launches++;
  readonly host: Host;
  readonly process: WorkerProcess;
  /** Never rejects: see `launchError`. */
  readonly exited: Promise<Exit>;
  /** The lock modules that it has loaded. */
  readonly modules = new Set<string>();
  exit: Exit | undefined;
  launchError: Error | undefined;
  listener: WorkerListener | undefined;
  /** Known once `takeControl` has been answered. */
  pid: number | undefined;
  /** Whether it has been in a trial. */
  used = false;
  /** Its answer to the last thing it was sent showed it fit for another trial. */
  clean = false;

  private readonly waiting = new Map<number, (reply?: Reply) => void>();
  private unsent: Request[] = [];
  private nextId = 1;
  private terms: Terms | undefined;

  constructor(host: Host, options: Omit<LaunchOptions, 'onLine'> = {}) {
    this.host = host;
    this.process = host.launch({ ...options, onLine: (line: string): void => this.receive(line) });
    this.exited = this.process.exited
      .catch((error: Error): Exit => {
        this.launchError = error;
        return { lost: error.message };
      })
      .then((exit) => this.finish(exit));
  }

  /** Resolves to undefined if the worker exits first. */
  call<Name extends CommandName>(command: Name, args: ArgsOf<Name>): Promise<ResultOf<Name> | undefined> {
    if (this.exit) return Promise.resolve(undefined);
    const id = this.nextId++;
    this.clean = false;
    this.unsent.push([id, command, args]);
    this.flush();
    return new Promise((resolve, reject) => {
      this.waiting.set(id, (reply) => {
        if (reply?.failure === undefined) resolve(reply?.value as ResultOf<Name> | undefined);
        else reject(Object.assign(new RequestFailed(reply.failure), { code: reply.code }));
      });
    });
  }

  get tasks(): Tasks {
    const get = (_: object, name: string) => (input: unknown) => this.call('task', { name, input });
    return new Proxy({}, { get }) as Tasks;
  }

  /** Like `call`, with no reply. */
  tell<Name extends CommandName>(command: Name, args: ArgsOf<Name>): void {
    this.tellLater(command, args);
    this.flush();
  }

  /** Call before a lock is loaded. */
  takeControl(of: Controlled): void {
    // A worker that cannot do it fails to load the lock too, which is reported.
    this.call('control', { of }).then(
      (pid) => (this.pid = pid),
      () => this.kill(),
    );
  }

  /** Goes with the next request: waking a worker costs more than most of what it is woken for. */
  join(terms: Terms, dir: string, id: string): void {
    if (terms !== this.terms) this.tellLater('configure', terms);
    this.terms = terms;
    this.tellLater('join', [dir, id]);
  }

  /** Like `tell`, but it goes with the next request. */
  tellLater<Name extends CommandName>(command: Name, args: ArgsOf<Name>): void {
    this.clean = false;
    this.nextId++;
    this.unsent.push([0, command, args]);
  }

  async kill(): Promise<void> {
    this.process.signal('SIGKILL');
    await settlesWithin(this.exited, REAP_MS);
  }

  private flush(): void {
    this.process.send(encodeLine(this.unsent));
    this.unsent = [];
  }

  private receive(line: string): void {
    let messages: Message[];
    try {
      messages = JSON.parse(line);
      if (!messages.every((one) => Array.isArray(one) || typeof one.type === 'string'))
        throw new Error('not a message');
    } catch {
      // Something else wrote to the worker's pipe, so nothing more from it can be believed.
      this.process.signal('SIGKILL');
      return;
    }
    for (const message of messages) this.deliver(message);
  }

  private deliver(message: Message): void {
    this.clean = false;
    if (!Array.isArray(message) && message.type === 'reply') {
      this.clean = message.id === this.nextId - 1 && (message.value as { clean?: boolean } | undefined)?.clean === true;
      this.waiting.get(message.id)?.(message);
      this.waiting.delete(message.id);
    } else this.listener?.onMessage(message);
  }

  private finish(exit: Exit): Exit {
    this.exit = exit;
    this.listener?.onExit(exit);
    for (const answer of this.waiting.values()) answer();
    this.waiting.clear();
    return exit;
  }
}
