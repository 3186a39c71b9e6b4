// The run's own folder inside --dir, and the proof that every host sees the same one.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { codeOf, UsageError } from '../../support/errors.ts';
import { CallFailed } from '../remote/link.ts';
import type { Survey } from '../remote/wire.ts';
import type { Connection } from './connect.ts';

/** A host, and the scratch folder as it sees it. */
export interface Member extends Connection {
  scratch: string;
  mount: Survey;
}

/** Turns a call that failed into one line about what the user asked for. */
export async function refusing<T>(call: Promise<T>, describe: (error: CallFailed) => string): Promise<T> {
  try {
    return await call;
  } catch (error) {
    throw error instanceof CallFailed ? new UsageError(describe(error)) : error;
  }
}

/**
 * Each host has a marker in the folder, and the last to leave removes it all. One that is cut off must not take the lock
 * files from under the others, since that could make two leaders of a correct lock.
 */
async function addMarker({ agent, scratch }: Member, index: number): Promise<void> {
  const [markers, marker] = [`${scratch}/hosts`, `${scratch}/hosts/${index}`];
  await agent.makeDir(marker);
  await agent.atEnd([
    ['rmdir', '--', marker, markers],
    // A lock may have closed a folder to its own user.
    ['sh', '-c', 'rm -rf "$1" || { chmod -R u+rwX "$1"; rm -rf "$1"; }', 'sh', scratch],
  ]);
}

/** A mkdir goes to the server, where a look might be answered from a cache. */
async function seesMarker({ agent, scratch }: Member, index: number): Promise<boolean> {
  try {
    await agent.makeDir(`${scratch}/hosts/${index}`);
    return false;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return true;
    throw error;
  }
}

/** Puts every host's marker in the folder that the first has made. */
async function addMarkers(members: Member[], dir: string): Promise<void> {
  const first = members[0] as Member;
  for (const [index, member] of members.entries()) {
    const unshared = `${first.name} and ${member.name} do not see the same folder at --dir ${dir}`;
    const describe = ({ code, message }: CallFailed): string =>
      code === 'ENOENT'
        ? unshared
        : `${member.name} cannot write in a folder that ${first.name} made in --dir ${dir}: ${message}`;
    await refusing(addMarker(member, index), describe);
    // As with an overlay, which shows one host's changes to the other but not the other way round.
    if (!(await refusing(seesMarker(first, index), describe))) throw new UsageError(unshared);
  }
}

/** Through whichever host still answers. Whatever fails here, the last agent to leave tries again. */
export async function removeInScratch(members: readonly Member[], names: readonly string[]): Promise<void> {
  const member = members.find(({ agent }) => !agent.link.loss);
  await member?.agent.remove(names.map((name) => posix.join(member.scratch, name))).catch(() => {});
}

export async function makeScratch(connections: readonly Connection[], dir: string): Promise<Member[]> {
  const name = `lockrace-${randomUUID().slice(-12)}`;
  const members = await Promise.all(
    connections.map(async (connection): Promise<Member> => {
      const describe = ({ message }: CallFailed): string => `cannot use --dir ${dir} on ${connection.name}: ${message}`;
      const mount = await refusing(connection.agent.survey(dir), describe);
      return { ...connection, mount, scratch: posix.join(mount.realPath, name) };
    }),
  );
  const first = members[0] as Member;
  const describe = ({ message }: CallFailed): string => `cannot write in --dir ${dir} on ${first.name}: ${message}`;
  await refusing(first.agent.makeDir(first.scratch), describe);
  try {
    await refusing(first.agent.makeDir(`${first.scratch}/hosts`), describe);
    await addMarkers(members, dir);
  } catch (error) {
    await removeInScratch([first], ['']);
    throw error;
  }
  return members;
}
