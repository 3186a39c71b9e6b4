// One NFS client of the guest: namespaces of its own for network, mounts, host name and pids, and so caches of its own.
import { randomUUID } from 'node:crypto';
import type { HostIdentity } from '../../../locks/support/contract.ts';
import { HarnessError } from '../../support/errors.ts';
import { compiled } from '../../support/package.ts';
import type { Host, HostClock, LaunchOptions, SpareHost, WorkerProcess } from '../host.ts';
import type { Agent } from '../remote/agent.ts';
import { type Guest, PATHS, scriptCommand } from './guest.ts';

export interface Mount {
  /** The last part of the server's address, or 0 for the guest's own disk. */
  server: number;
  version: string;
  options: string;
}

/** Lower addresses are the servers'. */
const FIRST_ADDRESS = 10;

export class Client implements SpareHost {
  readonly name: string;
  readonly clock: HostClock;
  identity: HostIdentity = { machineId: randomUUID().replaceAll('-', ''), bootId: '' };
  /** As the kernel reports the mount. */
  mounted = { fsType: '', mountOptions: '' };
  onFree: (() => void) | undefined;

  private readonly guest: Guest;
  private readonly agent: Agent;
  private readonly number: number;
  private readonly mount: Mount;
  /** While it is powered on. */
  private host: Host | undefined;
  private isCutOff = false;
  private readonly workers = new Set<WorkerProcess>();

  /** `clock` is the guest's. With one estimate of it for all clients, their volleys have one instant. */
  constructor(guest: Guest, agent: Agent, number: number, mount: Mount, clock: HostClock) {
    this.name = `client-${number}`;
    this.clock = clock;
    this.guest = guest;
    this.agent = agent;
    this.number = number;
    this.mount = mount;
  }

  dirPath(name: string): string {
    return `${PATHS.mount}/${name}`;
  }

  /** The guest sees the runner's files where the runner does. */
  modulePath(path: string): string {
    return path;
  }

  readClock(): Promise<number | undefined> {
    return this.agent.link.readClock();
  }

  launch({ wrapper, onLine }: LaunchOptions): WorkerProcess {
    if (!this.host) throw new HarnessError(`cannot start a worker on ${this.name}, which is powered off`);
    // Given a bare name, busybox would run its own program of that name and not the runner's.
    const worker = this.host.launch({ wrapper: wrapper && ['/usr/bin/env', ...wrapper], onLine });
    this.workers.add(worker);
    const forget = (): void => void this.workers.delete(worker);
    worker.exited.then(forget, forget);
    // A worker that could not start because the guest broke says how the guest broke.
    return { ...worker, exited: this.guest.guard(worker.exited) };
  }

  async powerOn(): Promise<void> {
    const { server, version, options } = this.mount;
    const identity = { machineId: this.identity.machineId, bootId: randomUUID() };
    const output = await this.act('boot', server, version, options, identity.machineId, identity.bootId, process.cwd());
    const [pid = '', , , fsType = '', mountOptions = ''] = output.split(/\s/);
    this.mounted = { fsType, mountOptions };
    this.identity = identity;
    this.host = this.agent.host({
      name: this.name,
      identity,
      dirPath: this.dirPath,
      modulePath: this.modulePath,
      workerPath: compiled('harness/worker/main.cjs'),
      wrapper: [`${PATHS.tools}/nsenter`, '-m', '-n', '-u', '-w', '-t', pid, '--'],
    });
  }

  async powerOff(): Promise<void> {
    this.host = undefined;
    this.isCutOff = false;
    // Halting fails the calls under way, and no process of a dead host would live to see that.
    for (const worker of this.workers) worker.signal('SIGSTOP');
    await this.act('halt');
    // One that was only just launched may not have entered the client's namespaces yet.
    for (const worker of this.workers) worker.signal('SIGKILL');
    const reaped = Promise.allSettled([...this.workers].map(({ exited }) => exited));
    await this.guest.guard(this.guest.within(reaped, `the end of ${this.name}'s processes`));
  }

  async cutOff(): Promise<void> {
    this.isCutOff = true;
    await this.act('cut', this.mount.server);
  }

  async reconnect(): Promise<void> {
    await this.act('heal');
    this.isCutOff = false;
  }

  async restore(): Promise<void> {
    if (this.isCutOff) await this.reconnect();
    if (!this.host) await this.powerOn();
  }

  giveBack(): void {
    this.onFree?.();
  }

  private act(action: string, ...args: (string | number)[]): Promise<string> {
    const command = scriptCommand('client', action, this.name, FIRST_ADDRESS + this.number, ...args);
    return this.guest.guard(this.agent.check(command));
  }
}
