// The rival is not like the holder: it is another user, or has other settings, or knows the folder by another path. It
// must be kept out while the holder holds, and get in afterwards.
import { judge } from '../harness/judge/judge.ts';
import type { Contender } from '../harness/run/contender.ts';
import type { Experiment, Survey, Variant } from '../harness/run/experiment.ts';
import type { Setting } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { ANOTHER_PATH, ANOTHER_ZONE, type Difference, OTHER_DIFFERENCES } from './support/differences.ts';
import { describeSelf, expectSuccessor, STEADY_LEASE_MS, tryToIntrude } from './support/surroundings.ts';
import {
  ANOTHER_NAME,
  areStrangers,
  hasRealUsers,
  SIMULATED_USER,
  simulateStranger,
  startUsers,
} from './support/users.ts';
import { lacksShell } from './support/windows.ts';

/** Starts the stranger. */
type Cast = (trial: Trial) => Promise<Contender>;

interface Meeting extends Variant {
  play(trial: Trial): Promise<unknown>;
  cast?: Cast;
}

const USER_REMEDY =
  'locks usually count EPERM and EACCES as a sign of a live holder, and make their files open to all who share them';

function meeting(name: string, remedy: string, play: Meeting['play'], cast?: Meeting['cast']): Meeting {
  const explains = {
    'multi-leader': `a rival got in beside the holder, with ${name}; ${remedy}`,
    dropped: `the holder lost its lock to a rival that was refused, with ${name}; ${remedy}`,
    wedged: `nobody held the lock and a rival could not get it, with ${name}; ${remedy}`,
    error: `the lock failed with ${name}`,
  };
  return { name, explains, play, cast };
}

/** The holder holds already. Says whether the lock has passed to the rival in good order. */
async function handOver(trial: Trial, holder: Contender, rival: Contender, intrude = tryToIntrude): Promise<boolean> {
  trial.spare(holder);
  await intrude(trial, rival);
  if (rival.hasHeld || trial.setting.lock.exec?.isOneShot) return false;
  await trial.release(holder);
  const gotIn = await expectSuccessor(trial, rival);
  await trial.halt([rival]);
  return gotIn && rival.holds;
}

/** To another user the holder may look dead, and a lock may give even a dead one some time. */
async function keepIntruding(trial: Trial, rival: Contender): Promise<void> {
  await tryToIntrude(trial, rival);
  await trial.holdOut([rival]);
}

async function takeOver(trial: Trial, holder: Contender, rival: Contender): Promise<void> {
  await trial.kill(holder);
  await expectSuccessor(trial, rival);
}

async function startPair(trial: Trial, difference: Difference): Promise<[Contender, Contender]> {
  const { name, fact, arrange } = difference;
  const native = await trial.startOne(difference.native);
  const stranger = await trial.startOne({ host: native.host, ...(await arrange(trial, native)) });
  const differs = async (): Promise<boolean> =>
    (await describeSelf(trial, native))[fact] !== (await describeSelf(trial, stranger))[fact];
  await trial.fault('stranger', differs, { label: name });
  return [native, stranger];
}

/** Each holds in turn, since a difference has two directions. */
function withDifference(difference: Difference): Meeting {
  const cast = async (trial: Trial): Promise<Contender> => (await startPair(trial, difference))[1];
  const play = async (trial: Trial): Promise<void> => {
    const [native, stranger] = await startPair(trial, difference);
    await trial.lead(native);
    if (!(await handOver(trial, native, stranger))) return;
    trial.spare(stranger);
    await tryToIntrude(trial, native);
  };
  return meeting(difference.name, difference.remedy, play, difference.mayHideTools ? cast : undefined);
}

async function leadAsAnother(trial: Trial, holderUmask: string, rivalUmask: string): Promise<[Contender, Contender]> {
  const [holder, rival] = await startUsers(trial, { holder: holderUmask, rival: rivalUmask });
  await trial.fault('stranger', () => areStrangers(trial, holder, rival), { label: 'another user' });
  // A file that stays from one hold to the next is first made by the one whose umask lets others read it.
  if (holderUmask === '077' && !trial.setting.lock.exec?.isOneShot) {
    await trial.lead(rival);
    await trial.release(rival);
  }
  await trial.lead(holder);
  return [holder, rival];
}

/** The holder keeps the right to open any file. */
async function castRival(trial: Trial): Promise<Contender> {
  return (await startUsers(trial, { holder: '022', rival: '022' }))[1];
}

function withUsers(
  name: string,
  umasks: [string, string],
  play: (trial: Trial, holder: Contender, rival: Contender) => Promise<unknown>,
): Meeting {
  return meeting(
    name,
    USER_REMEDY,
    async (trial) => play(trial, ...(await leadAsAnother(trial, ...umasks))),
    castRival,
  );
}

const ANOTHER_USER = withUsers('another user', ['022', '077'], (trial, holder, rival) =>
  handOver(trial, holder, rival, keepIntruding),
);

const SEEMINGLY_ANOTHER_USER = meeting('another user', USER_REMEDY, async (trial) => {
  const holder = await trial.startOne();
  const rival = await trial.startOne({ host: holder.host, wrapper: ANOTHER_NAME });
  await trial.lead(holder);
  await trial.fault('stranger', () => simulateStranger(trial, holder, rival), { label: 'another user, simulated' });
  trial.spare(holder);
  await keepIntruding(trial, rival);
});

const MORE_USERS = [
  withUsers('another user, whose files are private', ['077', '022'], handOver),
  withUsers('another user, after a crash', ['022', '077'], takeOver),
];

const ZONE_AFTER_CRASH = meeting('another time zone, after a crash', ANOTHER_ZONE.remedy, async (trial) => {
  const [native, ahead] = await startPair(trial, ANOTHER_ZONE);
  await trial.lead(ahead);
  await takeOver(trial, ahead, native);
});

/** A case whose stranger cannot take even a free lock, though anyone else can, is `unsupported`. */
async function checkCasts(meetings: Meeting[], survey: Survey): Promise<Meeting[]> {
  const findTrouble = async (cast: Cast): Promise<string | undefined> => {
    const { findings } = judge(await survey(async (trial) => trial.lead(await cast(trial))));
    return findings.error ?? findings.wedged;
  };
  const casts = [...new Set(meetings.flatMap(({ cast }) => cast ?? []))];
  const troubles = await Promise.all(casts.map(findTrouble));
  if (!troubles.some(Boolean) || (await findTrouble((trial) => trial.startOne()))) return meetings;
  return meetings.map((one) => {
    const trouble = one.cast && troubles[casts.indexOf(one.cast)];
    const refuse = async (trial: Trial): Promise<never> =>
      trial.giveUp('unsupported', `with ${one.name} it cannot take even a free lock: ${trouble}`);
    return trouble ? { ...one, play: refuse } : one;
  });
}

export default {
  name: 'strangers',
  description: 'The rival is another user, or has another path, time zone, home, working folder or locale.',
  audit: { asks: ['users'] },
  hidesGap: true,
  maxProcs: 2,
  minLeaseMs: STEADY_LEASE_MS,

  unsupported: lacksShell,

  async variants(setting: Setting, survey: Survey): Promise<Meeting[]> {
    const others = [ANOTHER_PATH, ANOTHER_ZONE, ...OTHER_DIFFERENCES].map(withDifference);
    const meetings = (await hasRealUsers(setting))
      ? [ANOTHER_USER, ...others, ...MORE_USERS, ZONE_AFTER_CRASH]
      : [{ ...SEEMINGLY_ANOTHER_USER, simulates: SIMULATED_USER }, ...others, ZONE_AFTER_CRASH];
    return setting.lock.known.staysInSight ? meetings : checkCasts(meetings, survey);
  },

  async run(trial: Trial, { play }: Meeting): Promise<void> {
    await play(trial);
  },
} satisfies Experiment<Meeting>;
