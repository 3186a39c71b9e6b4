// The power fails under a holder. The machine comes back with another boot id, and without what was never synced.
//
// The model is ext4 as it is mounted by default: data=ordered, delayed allocation and auto_da_alloc. Names reach the
// disk in the order of their changes, and a sync commits all so far. So to lose the last few is to have been cut off
// before them, which is how it is done here. A new file's contents reach the disk only by a sync, or by a replacement.
import { randomUUID } from 'node:crypto';
import { opOf } from '../harness/calls/call.ts';
import { effectsOf } from '../harness/calls/effects.ts';
import type { CallRecord } from '../harness/history/events.ts';
import type { Contender } from '../harness/run/contender.ts';
import type { Experiment, Survey, Variant } from '../harness/run/experiment.ts';
import type { Setting } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { crashAt } from './support/crash-points.ts';
import { firstCalls } from './support/first-calls.ts';
import { bootIdWrapper, findUnshare, NO_NAMESPACES, restartedClocksWrapper } from './support/namespaces.ts';
import { follow } from './support/program-calls.ts';
import { askOne, describeSelf, expectSuccessor, PLAINLY_LATER_MS } from './support/surroundings.ts';
import { canStartUnder } from './support/wrappers.ts';

interface Loss extends Variant {
  losesContents?: boolean;
  /** The last call whose change of a name has reached the disk, if there were later ones. */
  lastKept?: CallRecord;
  /** A way by which the lock may have synced unseen. */
  blindSpot?: string;
}

const REBOOT: Loss = {
  name: 'nothing lost',
  explains: {
    wedged:
      "the machine started again with the dead holder's lock on its disk, and nobody took over; locks usually record the boot id, expire, or are the kernel's",
  },
};

const LOST_CONTENTS: Loss = {
  name: 'contents lost',
  losesContents: true,
  explains: {
    wedged:
      'nobody took over after a power cut, which empties any file that was never synced; locks usually fsync a file before they publish it, and count what an earlier boot left as stale',
  },
};

function losingNames(lastKept: CallRecord): Loss {
  const wedged =
    'a power cut undid the last changes of names, and nobody took over what was left; locks usually publish in one step, by rename or link';
  const { index, name, path } = lastKept;
  return {
    name: `entries lost after call ${index}: ${name} ${path}`,
    losesContents: true,
    lastKept,
    explains: { wedged },
  };
}

async function startWatched(trial: Trial): Promise<Contender> {
  const holder = await trial.startOne({ fresh: true });
  if (trial.setting.lock.external) await follow(trial, holder, { calls: 'changes', seesAllSyncs: true });
  return holder;
}

async function findLosses({ lock }: Setting, survey: Survey): Promise<Loss[]> {
  let blindSpot: string | undefined;
  const history = await survey(async (trial) => {
    const holder = await startWatched(trial);
    trial.trace(holder);
    await trial.lead(holder);
    if (!lock.known.staysInSight) [blindSpot] = await trial.ask([holder], 'a look', () => holder.tasks.findBlindSpot());
  });
  const calls = firstCalls(history, 0, 'acquire').filter(({ result }) => result === 'ok');
  const naming = calls.filter(({ name, creates }) =>
    opOf(name) === 'open' ? creates : effectsOf({ op: opOf(name) }).secondAnswer !== undefined,
  );
  const lastSync = calls.findLast(({ name }) => opOf(name) === 'sync');
  const later = naming.filter(({ index }) => index > (lastSync?.index ?? 0));
  // Up to the last sync nothing is lost, and after the last change there is nothing to lose.
  const points = blindSpot ? [] : [...(lastSync ? [lastSync] : []), ...later].slice(0, -1);
  return [{ ...LOST_CONTENTS, blindSpot }, REBOOT, ...points.map(losingNames)];
}

/** False unless the contender does find itself in another boot, and still times its reports as the others do. */
async function startAfterBoot(trial: Trial, witness: Contender): Promise<Contender | false> {
  const { setting } = trial;
  const { host } = witness;
  const identity = { machineId: host.identity.machineId, bootId: randomUUID() };
  if (setting.lock.known.asksContextForHost) return trial.startOne({ host, identity });
  await trial.sleep(PLAINLY_LATER_MS);
  const newId = await bootIdWrapper(setting, identity.bootId);
  const before = await describeSelf(trial, witness);
  const wrapper = (await canRestartClocks(setting)) ? [...newId, ...restartedClocksWrapper(before)] : newId;
  const rival = await trial.startOne({ host, identity, wrapper });
  const { bootId, readingMs } = await describeSelf(trial, rival);
  const isTimedAlike = before.readingMs <= readingMs && readingMs <= (await describeSelf(trial, witness)).readingMs;
  return bootId === identity.bootId && isTimedAlike && rival;
}

async function canRestartClocks(setting: Setting): Promise<boolean> {
  const clocks = restartedClocksWrapper({ uptimeSeconds: 0, readingMs: 0 });
  return canStartUnder(setting, [...(await bootIdWrapper(setting, 'probe')), ...clocks]);
}

export default {
  name: 'power-loss',
  description: 'The power fails: the holder dies, the boot id changes, and what was never synced is lost.',
  audit: { asks: ['reboot'] },
  simulates: 'A power cut is a kill, another boot id, and the loss of what ext4 may lose by default.',
  hidesGap: true,
  maxProcs: 2,

  async unsupported(setting: Setting): Promise<string | undefined> {
    return setting.lock.known.asksContextForHost || (await findUnshare(setting)) ? undefined : NO_NAMESPACES;
  },

  async variants(setting: Setting, survey: Survey): Promise<Loss[]> {
    // An NFS client has sent a file to its server by the time that it is closed.
    const losses = setting.site.facts.fsType.startsWith('nfs') ? [REBOOT] : await findLosses(setting, survey);
    if (setting.lock.known.asksContextForHost || (await canRestartClocks(setting))) return losses;
    return losses.map((loss) => ({
      ...loss,
      simulates: 'Without time namespaces, the uptime and the monotonic clock go on through the cut.',
    }));
  },

  async run(trial: Trial, { name, losesContents, lastKept, blindSpot }: Loss): Promise<void> {
    const holder = losesContents ? await startWatched(trial) : await trial.startOne({ fresh: true });
    const witness = await trial.startOne({ host: holder.host });
    trial.aside(holder);
    if (losesContents) await askOne(trial, holder, 'its start', () => holder.tasks.watchSyncs());
    if (lastKept) await crashAt(trial, holder, lastKept, () => holder.call('attempt', {}));
    else {
      await trial.lead(holder);
      await trial.kill(holder, { label: 'a power cut' });
    }

    const lost = losesContents ? await askOne(trial, witness, 'the loss', () => witness.tasks.loseContents()) : [];
    const rival = await trial.fault('reboot', () => startAfterBoot(trial, witness), { label: `a new boot, ${name}` });
    const doubtful = lost.find(({ isFromElsewhere }) => blindSpot || isFromElsewhere);
    if (!rival || (await expectSuccessor(trial, rival)) || !doubtful) return;
    const how = blindSpot
      ? `${blindSpot} may have synced it unseen`
      : 'it may have been synced before it came into the folder';
    trial.giveUp('inconclusive', `nobody took over with ${doubtful.name} empty, but ${how}`);
  },
} satisfies Experiment<Loss>;
