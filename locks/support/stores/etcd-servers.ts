// The members of `etcd`: the user's, or three throwaway ones.
import { randomUUID } from 'node:crypto';
import type { Cluster, Service, SetUpContext } from '../contract.ts';
import { encode, openGateway } from './etcd-client.ts';
import { Gateway } from './etcd-gateway.ts';
import { findProgram, killAll, type Member, readUrls, serviceAt, startMember } from './set-up.ts';
import { addressOptions } from './store.ts';

const NAMES = ['a', 'b', 'c'];
const PROBE_KEY = 'lockrace/probe';
/** Each already waits for some seconds. */
const PROBES = 8;

async function startMembers(context: SetUpContext): Promise<Member[]> {
  const program = findProgram('etcd', 'etcd-server');
  const dir = context.makeDir();
  const freeUrl = async (): Promise<string> => `http://127.0.0.1:${await context.freePort()}`;
  const addresses = await Promise.all(
    NAMES.map(async (name) => ({ name, url: await freeUrl(), peer: await freeUrl() })),
  );
  const shared = {
    ETCD_INITIAL_CLUSTER: addresses.map(({ name, peer }) => `${name}=${peer}`).join(),
    ETCD_INITIAL_CLUSTER_TOKEN: randomUUID(),
    // Only processes are killed, never the machine; and a slow disk would cause elections.
    ETCD_UNSAFE_NO_FSYNC: 'true',
    ETCD_UNSUPPORTED_ARCH: process.arch,
  };
  const members = addresses.map(({ name, url, peer }) => {
    const env = {
      ...shared,
      ETCD_NAME: name,
      ETCD_LISTEN_CLIENT_URLS: url,
      ETCD_ADVERTISE_CLIENT_URLS: url,
      ETCD_LISTEN_PEER_URLS: peer,
      ETCD_INITIAL_ADVERTISE_PEER_URLS: peer,
    };
    return startMember(url, () => context.launch(program, [], { dir, env, ready: /ready to serve client requests/ }));
  });
  await Promise.all(members.map(({ server }) => server.started));
  await awaitServing(members);
  return members;
}

/** Each of them, so that none still follows a dead leader. */
async function awaitServing(members: readonly Member[]): Promise<void> {
  for (const { url } of members) {
    const probe = (left: number): Promise<unknown> =>
      new Gateway([url])
        .call('kv/range', { key: encode(PROBE_KEY) })
        .catch((error: unknown) => (left > 1 ? probe(left - 1) : Promise.reject(error)));
    await probe(PROBES);
  }
}

async function leaderFirst(members: readonly Member[]): Promise<Member[]> {
  for (const member of members) {
    const { header, leader } = await new Gateway([member.url]).call('maintenance/status', {});
    if (leader === header?.member_id) return [member, ...members.filter((other) => other !== member)];
  }
  throw new Error('etcd has no leader');
}

async function replicate(context: SetUpContext): Promise<Cluster> {
  const members = await startMembers(context);
  let heldBack: Member | undefined;
  let killed: Member[] = [];
  const optionsWithout = (absent?: Member): Record<string, string> =>
    addressOptions(members.filter((member) => member !== absent).map(({ url }) => url));
  const cluster: Cluster = {
    options: optionsWithout(),
    async holdBackReplica(): Promise<void> {
      // Killed, not stopped: a stopped one would find the writes waiting in its socket.
      heldBack = (await leaderFirst(members))[1] as Member;
      await killAll([heldBack]);
    },
    async killPrimary(): Promise<void> {
      killed = (await leaderFirst(members.filter((member) => member !== heldBack))).slice(0, 1);
      await killAll(killed);
    },
    async killMajority(): Promise<void> {
      // The leader is spared, since it is the one that might still grant.
      killed = (await leaderFirst(members)).slice(1);
      await killAll(killed);
    },
    async recover(): Promise<void> {
      const lost = killed.length === 1 ? killed[0] : undefined;
      await Promise.all((lost ? [heldBack] : killed).map((member) => member?.restart()));
      await awaitServing(members.filter((member) => member !== lost));
      cluster.options = optionsWithout(lost);
    },
  };
  return cluster;
}

async function describe(urls: readonly string[]): Promise<Service> {
  const gateway = await openGateway(urls, PROBE_KEY);
  // Newer versions tell only an administrator.
  const status = await gateway.call('maintenance/status', {}).catch(() => undefined);
  return serviceAt(urls, status?.version ?? 'unknown');
}

export async function setUpEtcd(context: SetUpContext): Promise<Service> {
  const urls = readUrls(context, 'etcd-url', ['http', 'https']);
  if (urls) return describe(urls);
  const own = (await startMembers(context)).map(({ url }) => url);
  return { ...(await describe(own)), replicate, hasMajority: true };
}
