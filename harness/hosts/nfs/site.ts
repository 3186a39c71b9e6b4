// The guest as a site: boots it, starts its NFS servers, and mounts its clients.

import { formatDuration } from '../../support/duration.ts';
import { messageOf, UsageError } from '../../support/errors.ts';
import type { Preparation } from '../../support/preparation.ts';
import { settlesWithin } from '../../support/waiting.ts';
import { type Pace, type Site, type SiteFacts, type SpareHost, TAKING_TURNS } from '../host.ts';
import type { Agent } from '../remote/agent.ts';
import { type Choice, startGuest } from './accelerator.ts';
import { Client, type Mount } from './client.ts';
import { Guest, PATHS, scriptCommand } from './guest.ts';
import { readKernelPackage } from './image.ts';

export interface GuestSetup {
  fs: string;
  hosts: number;
  /** Without it, the hosts use the guest's own disk. */
  nfs?: Omit<Mount, 'server'>;
  choice: Choice;
  pace: Pace;
  memoryMb: number;
  patienceMs: number;
  core?: number;
}

/** Clients for the experiments that cut one off or lose it. Each is started when first needed. */
export const SPARE_HOSTS = 4;
const FOLDERS_PER_SWEEP = 50;
/** For a program that does nothing. A guest with time to spare runs it in under a tenth of this. */
const OVERLOAD_MS = 1500;

function describe({ fs, nfs, choice }: GuestSetup, kernel: string, { mounted }: Client): SiteFacts {
  return {
    fs,
    ...mounted,
    askedMountOptions: nfs?.options,
    nfsVersion: nfs?.version,
    kernel,
    kernelPackage: readKernelPackage(choice.image),
    accelerator: choice.accelerator.name,
    simulated: [
      `${nfs ? 'servers and clients' : 'hosts'} are namespaces of one guest: they share a kernel, a clock and a core`,
      `the guest runs ${choice.accelerator.manner}`,
      TAKING_TURNS,
      nfs
        ? "the origin's ext4 disk is in memory, exports are async, and the servers grant no delegations"
        : "the guest's ext4 disk is in memory",
    ],
  };
}

function lendInTurn(start: (index: number) => Promise<Client>): () => Promise<SpareHost> {
  const free: Client[] = [];
  const waiting: ((client: Client | Promise<Client>) => void)[] = [];
  let started = 0;
  return async (): Promise<SpareHost> => {
    if (free.length > 0 || started === SPARE_HOSTS) return free.pop() ?? new Promise((lend) => waiting.push(lend));
    // If one cannot start the guest has failed, and those who wait are sent off to find that out.
    const client = await start(started++).catch((error: unknown) => {
      started--;
      for (const lend of waiting.splice(0)) lend(Promise.reject(error));
      throw error;
    });
    client.onFree = (): void => {
      const lend = waiting.shift();
      if (lend) lend(client);
      else free.push(client);
    };
    return client;
  };
}

async function assemble(guest: Guest, setup: GuestSetup): Promise<Omit<Site, 'close'>> {
  const { fs, nfs } = setup;
  const mount: Mount = nfs ? { server: fs === 'nfs' ? 1 : 2, ...nfs } : { server: 0, version: '', options: '' };
  const control: Agent = await guest.startAgent(0);
  await control.check(scriptCommand('servers', fs, mount.version));
  const startClient = async (number: number): Promise<Client> => {
    // The first host and the spares have the victims. They use pids fastest, so they start above the others.
    const pidRank = number > setup.hosts ? number - 1 : setup.hosts - number;
    const agent = await guest.guard(guest.startAgent(number, pidRank));
    const client = new Client(guest, agent, number, mount, control.link.clock);
    await client.powerOn();
    return client;
  };
  const hosts = await Promise.all(Array.from({ length: setup.hosts }, (_, index) => startClient(1 + index)));
  const finished: string[] = [];
  const answer = async (): Promise<void> => void (await guest.guard(control.check([`${PATHS.tools}/true`])));
  return {
    facts: describe(setup, control.facts.kernel, hosts[0] as Client),
    pace: setup.pace,
    clock: control.link.clock,
    hosts,
    get failure(): Error | undefined {
      return guest.failure;
    },
    // On the origin's own disk, so that no client starts a trial with anything of it in its caches.
    makeDir: (name: string): Promise<void> => guest.guard(control.makeDir(`${PATHS.disk}/${name}`)),
    async removeDir(name: string): Promise<void> {
      finished.push(`${PATHS.disk}/${name}`);
      // The newest stay: a client may still be closing their files.
      if (finished.length >= 2 * FOLDERS_PER_SWEEP)
        await guest.guard(control.remove(finished.splice(0, FOLDERS_PER_SWEEP)));
    },
    borrowHost: nfs && lendInTurn((index) => startClient(1 + setup.hosts + index)),
    checkHealth: answer,
    async isOverloaded(): Promise<boolean> {
      const answering = answer();
      const inTime = await settlesWithin(answering, OVERLOAD_MS);
      await answering;
      return !inTime;
    },
  };
}

function describeRemedy({ choice, patienceMs }: GuestSetup): string {
  const other =
    choice.accelerator.name === 'tcg' ? 'run without LOCKRACE_ACCEL' : 'try emulation with LOCKRACE_ACCEL=tcg';
  return `On a busy machine, allow it more than ${formatDuration(patienceMs)}, as with LOCKRACE_GUEST_TIMEOUT=10m. Otherwise ${other}, or delete ${choice.image} to have it built again.`;
}

export async function openGuestSite(setup: GuestSetup, { signal }: Preparation): Promise<Site> {
  signal.throwIfAborted();
  const { choice, memoryMb, patienceMs, core } = setup;
  const ports = 1 + setup.hosts + SPARE_HOSTS;
  const guest = new Guest(startGuest(choice, { memoryMb, ports, core }), patienceMs, describeRemedy(setup));
  const close = (): Promise<void> => {
    signal.removeEventListener('abort', close);
    return guest.close();
  };
  signal.addEventListener('abort', close);
  try {
    return Object.assign(await guest.boot(assemble(guest, setup)), { close });
  } catch (error) {
    await close();
    // Only the kernel knows which options it takes.
    const refusal = /^.*mount\.nfs: (.*(?:option|argument|not supported|parameter).*)/i.exec(messageOf(error))?.[1];
    throw refusal ? new UsageError(`cannot mount with --mount-options ${setup.nfs?.options}: ${refusal}`) : error;
  }
}
