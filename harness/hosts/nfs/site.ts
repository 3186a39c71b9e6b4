// Real NFS as a site: boots the guest, starts its servers, and mounts its clients.
import { messageOf, UsageError } from '../../support/errors.ts';
import { settlesWithin } from '../../support/waiting.ts';
import type { Pace, Site, SiteFacts, SpareHost } from '../host.ts';
import type { Agent } from '../remote/agent.ts';
import { chooseAccelerator } from './accelerator.ts';
import { Client } from './client.ts';
import { Guest, PATHS, scriptCommand } from './guest.ts';
import { ensureImage, type Preparation } from './image.ts';
import type { Accelerator } from './qemu.ts';

export interface NfsSetup {
  fs: string;
  hosts: number;
  version: string;
  options: string;
  pace: Pace;
  memoryMb: number;
  patienceMs: number;
}

/** Clients for the experiments that cut one off or lose it. Each is started when first needed. */
export const SPARE_HOSTS = 4;
const FOLDERS_PER_SWEEP = 50;
/** An agent of no client has no readings to place, so it is woken only to show that the guest lives. */
const IDLE_TICK_MS = 2000;
/** Under emulation each tick costs milliseconds of the guest's one core. */
const MIN_TICK_MS = 300;
/** For a program that does nothing. A guest with time to spare runs it in under a tenth of this. */
const OVERLOAD_MS = 1500;

function describe(setup: NfsSetup, kernel: string, { mounted }: Client, accelerator: Accelerator): SiteFacts {
  return {
    fs: setup.fs,
    ...mounted,
    askedMountOptions: setup.options,
    nfsVersion: setup.version,
    kernel,
    simulated: [
      'servers and clients are namespaces of one qemu guest: they share a kernel, a clock and a core',
      accelerator === 'kvm' ? 'the guest runs under KVM' : "the guest's processor is emulated, so every call is slow",
      "the origin's ext4 disk is in memory, exports are async, and the servers grant no delegations",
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

async function assemble(guest: Guest, setup: NfsSetup, accelerator: Accelerator): Promise<Omit<Site, 'close'>> {
  const { fs, version, options, pace } = setup;
  const control: Agent = await guest.startAgent(0, IDLE_TICK_MS);
  await control.check(scriptCommand('servers', fs, version));
  const startClient = async (number: number): Promise<Client> => {
    const agent = await guest.guard(guest.startAgent(number, Math.max(MIN_TICK_MS, pace.leaseMs / 10)));
    const client = new Client(guest, agent, number, { server: fs === 'nfs' ? 1 : 2, version, options });
    await client.powerOn();
    return client;
  };
  const hosts = await Promise.all(Array.from({ length: setup.hosts }, (_, index) => startClient(1 + index)));
  const finished: string[] = [];
  const answer = async (): Promise<void> => void (await guest.guard(control.check([`${PATHS.tools}/true`])));
  return {
    facts: describe(setup, control.facts.kernel, hosts[0] as Client, accelerator),
    pace,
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
    borrowHost: lendInTurn((index) => startClient(1 + setup.hosts + index)),
    checkHealth: answer,
    async isOverloaded(): Promise<boolean> {
      const answering = answer();
      const inTime = await settlesWithin(answering, OVERLOAD_MS);
      await answering;
      return !inTime;
    },
  };
}

export async function openNfsSite(setup: NfsSetup, preparation: Preparation): Promise<Site> {
  const { notify, signal } = preparation;
  const image = await ensureImage(preparation);
  const accelerator = await chooseAccelerator(image);
  signal.throwIfAborted();
  const how = accelerator === 'kvm' ? 'under KVM' : 'emulated';
  notify(`Booting the guest for ${setup.fs} (${how}): NFS ${setup.version}, --mount-options ${setup.options}`);
  const ports = 1 + setup.hosts + SPARE_HOSTS;
  const guest = new Guest({ image, accelerator, memoryMb: setup.memoryMb, ports }, setup.patienceMs);
  const close = (): Promise<void> => {
    signal.removeEventListener('abort', close);
    return guest.close();
  };
  signal.addEventListener('abort', close);
  try {
    return Object.assign(await guest.guard(assemble(guest, setup, accelerator)), { close });
  } catch (error) {
    await close();
    // Only the kernel knows which options it takes.
    const refusal = /^.*mount\.nfs: (.*(?:option|argument|not supported|parameter).*)/i.exec(messageOf(error))?.[1];
    throw refusal ? new UsageError(`cannot mount with --mount-options ${setup.options}: ${refusal}`) : error;
  }
}
