// The user's own hosts, and the mount that they really share.
import { now } from '../../support/clock.ts';
import { HarnessError, UsageError } from '../../support/errors.ts';
import { cacheTimeMs } from '../cache-time.ts';
import type { Host, Pace, Site, SiteFacts } from '../host.ts';
import { WORKER_BYTES } from '../machine.ts';
import { CallFailed } from '../remote/link.ts';
import type { SiteNeeds, SitePlan } from '../site-plan.ts';
import { type Cargo, packCargo, WORKER_FILE } from './cargo.ts';
import { type Connection, connect, SILENCE_MS } from './connect.ts';
import { parseSshFlags, type SshFlags } from './flags.ts';
import { type Member, makeScratch, refusing, removeInScratch } from './scratch.ts';

/** These may be machines with other work to do. */
const MAX_OVERLAPPING_PER_HOST = 60;
const MIN_LEASE_MS = 1000;
const SWEEP_EVERY_MS = 15_000;
const SWEEP_AT_COUNT = 500;

async function shipTo({ name, agent, scratch }: Member, { files, modules }: Cargo): Promise<Host> {
  const describe = ({ message }: CallFailed): string =>
    `cannot write the worker in the temp folder of ${name}: ${message}`;
  const folder = await refusing(agent.makeTemp(), describe);
  await refusing(Promise.all([...files].map(([file, bytes]) => agent.writeFile(`${folder}/${file}`, bytes))), describe);
  return agent.host({
    name,
    identity: agent.facts.identity,
    workerPath: `${folder}/${WORKER_FILE}`,
    dirPath: (dir: string): string => `${scratch}/${dir}`,
    modulePath: (path: string): string => (modules.has(path) ? `${folder}/${modules.get(path)}` : path),
  });
}

/** Where hosts differ, each value is given. */
function describeSite(members: readonly Member[]): SiteFacts {
  const merge = (read: (member: Member) => string | undefined): string =>
    [...new Set(members.flatMap((member) => read(member) ?? []))].join(' | ');
  const boots = members.map(({ agent }) => agent.facts.identity.bootId).filter((id) => id !== 'unknown-boot');
  return {
    fs: 'ssh',
    fsType: merge(({ mount }) => mount.fsType),
    mountOptions: merge(({ mount }) => mount.mountOptions),
    nfsVersion:
      merge(({ mount }) =>
        mount.fsType.startsWith('nfs') ? /\bvers=([\d.]+)/.exec(mount.mountOptions)?.[1] : undefined,
      ) || undefined,
    kernel: merge(({ agent }) => agent.facts.kernel),
    simulated: new Set(boots).size < boots.length ? ['some of the hosts run on one kernel'] : [],
  };
}

function findPace(members: readonly Member[]): Pace {
  const roundTripMs = Math.max(...members.map(({ agent }) => agent.link.clock.roundTripMs));
  const workers = members.map(({ agent }) => Math.floor(agent.facts.availableBytes / 2 / WORKER_BYTES));
  return {
    // A round trip is lost from each lease that the judge can vouch for.
    leaseMs: MIN_LEASE_MS * Math.max(1, Math.ceil((10 * roundTripMs) / MIN_LEASE_MS)),
    slackMs: Math.max(...members.map(({ mount }) => cacheTimeMs(mount))),
    // So that a host that has gone silent is known to be lost before its lock is called hung.
    hangMs: 2 * SILENCE_MS,
    workers: members.length * Math.min(MAX_OVERLAPPING_PER_HOST, ...workers),
    cores: members.length * Math.min(...members.map(({ agent }) => agent.facts.cores)),
    startMs: 50,
  };
}

function checkMemory(connections: readonly Connection[], procs: number): void {
  const needed = Math.ceil(procs / connections.length) * WORKER_BYTES;
  const short = connections.find(({ agent }) => agent.facts.availableBytes < needed);
  if (!short) return;
  const [neededMb, availableMb] = [needed, short.agent.facts.availableBytes].map((bytes) =>
    Math.round(bytes / 2 ** 20),
  );
  throw new UsageError(
    `--procs ${procs} needs about ${neededMb} MB of memory on ${short.name}, which has ${availableMb} MB`,
  );
}

/** A loss is not the site's `failure`: the trials under way end as `inconclusive`, and the next one stops the run. */
function createSite(members: Member[], hosts: Host[], dir: string): Site {
  const { agent, scratch } = members[0] as Member;
  const finished: string[] = [];
  let sweptAt = now();
  let closing: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    // A host that was lost may never remove its marker.
    if (members.some((member) => member.agent.link.loss)) await removeInScratch(members, ['']);
    await Promise.all(members.map((member) => member.close()));
  };
  return {
    facts: describeSite(members),
    pace: findPace(members),
    hosts,
    async makeDir(name: string): Promise<void> {
      for (const member of members) if (member.agent.link.loss) throw member.agent.link.loss;
      await agent.makeDir(`${scratch}/${name}`).catch((error: Error) => {
        throw error instanceof CallFailed
          ? new HarnessError(`cannot make a trial's folder in ${dir}: ${error.message}`)
          : error;
      });
    },
    async removeDir(name: string): Promise<void> {
      if (finished.push(name) < SWEEP_AT_COUNT && now() - sweptAt < SWEEP_EVERY_MS) return;
      sweptAt = now();
      await removeInScratch(members, finished.splice(0));
    },
    async checkHealth(): Promise<void> {
      const survey = await agent.survey(scratch).catch((error: Error) => {
        if (error instanceof CallFailed) throw new HarnessError(`cannot race in ${dir}: ${error.message}`);
      });
      if (survey?.isFull) throw new HarnessError(`cannot race in ${dir}: the disk is full`);
    },
    close: (): Promise<void> => (closing ??= close()),
  };
}

/** Connects at once, so that whatever is wrong with a host is known before a run's folder is made. */
export async function planSsh(flags: SshFlags, { procs, modules, signal }: SiteNeeds): Promise<SitePlan> {
  const { targets, dir } = parseSshFlags(flags);
  const cargo = await packCargo(modules);
  signal.throwIfAborted();
  const attempts = await Promise.allSettled(targets.map((target) => connect(target, signal)));
  const connections = attempts.flatMap((attempt) => (attempt.status === 'fulfilled' ? [attempt.value] : []));
  try {
    for (const attempt of attempts) if (attempt.status === 'rejected') throw attempt.reason;
    checkMemory(connections, procs);
    const members = await makeScratch(connections, dir);
    const site = createSite(members, await Promise.all(members.map((member) => shipTo(member, cargo))), dir);
    return { fs: 'ssh', pace: site.pace, copies: 1, open: async (): Promise<Site> => site, discard: site.close };
  } catch (error) {
    await Promise.all(connections.map((connection) => connection.close()));
    throw error;
  }
}
