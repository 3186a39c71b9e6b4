// The ways in which one process's surroundings can differ from another's, besides its user.
import { existsSync } from 'node:fs';
import { execa } from 'execa';
import type { Contender, StartOptions } from '../../harness/run/contender.ts';
import type { Trial } from '../../harness/run/trial.ts';
import { MOVED } from '../../harness/worker/protocol.ts';
import type { SelfFacts } from '../../harness/worker/tasks/describe-self.ts';
import type { Aside } from '../../harness/worker/tasks/make-aside.ts';
import { askOne } from './surroundings.ts';
import { afterScript, withVariables } from './wrappers.ts';

export interface Difference {
  /** It goes on from "a rival with". */
  name: string;
  /** What locks usually do about it. */
  remedy: string;
  /** What must then differ. */
  fact: keyof SelfFacts;
  /** It can hide from a command what that needs before it gets to the lock. */
  mayHideTools?: boolean;
  /** How to start the other, if the user's own settings could make the difference smaller. */
  native?: StartOptions;
  /** How to start a contender that differs from `native` so. */
  arrange(trial: Trial, native: Contender): Promise<StartOptions>;
}

const ONE_PLACE = 'locks usually keep all their state in the folder that they are given';

function make(trial: Trial, native: Contender, kind: Aside): Promise<string> {
  trial.aside(native);
  return askOne(trial, native, 'making a folder', () => native.tasks.makeAside(kind));
}

/** Each of these variables names one new folder. */
function moving(names: readonly string[]): Difference['arrange'] {
  return async (trial: Trial, native: Contender): Promise<StartOptions> => {
    const folder = await make(trial, native, 'folder');
    return { wrapper: withVariables(Object.fromEntries(names.map((name) => [name, folder]))) };
  };
}

let installed: Promise<string[]> | undefined;

/** Node has every locale built in. Another program has only those that are installed, which may be C alone. */
async function pickLocale({ setting }: Trial): Promise<string> {
  installed ??= execa('locale', ['-a'], { reject: false }).then(({ stdout }) => String(stdout ?? '').split('\n'));
  const own = process.env.LC_ALL ?? process.env.LANG ?? 'C';
  const all = setting.lock.external ? await installed : ['de_DE.UTF-8', 'fr_FR.UTF-8'];
  const foreign = all.find(
    (name) => /^[a-z]{2}_/.test(name) && !name.startsWith('en') && !own.startsWith(name.slice(0, 2)),
  );
  return foreign ?? (/utf-?8/i.test(own) ? 'C' : 'C.UTF-8');
}

export const ANOTHER_PATH: Difference = {
  name: 'another path to the folder',
  remedy: 'locks usually resolve the path with realpath before they name anything after it',
  fact: 'dir',
  arrange: async (trial: Trial, native: Contender): Promise<StartOptions> => ({
    dir: await make(trial, native, 'link'),
  }),
};

export const ANOTHER_ZONE: Difference = {
  name: 'another time zone',
  remedy: 'locks usually write and compare times as seconds since 1970, and never as local text',
  fact: 'utcOffset',
  native: { wrapper: withVariables({ TZ: 'UTC' }) },
  async arrange({ setting }: Trial): Promise<StartOptions> {
    // Fourteen hours ahead of UTC. Without the database the C library knows only the second spelling.
    const hasNames = !setting.lock.external || existsSync('/usr/share/zoneinfo/Etc/GMT-14');
    return { wrapper: withVariables({ TZ: hasNames ? 'Etc/GMT-14' : 'GMT-14' }) };
  },
};

export const OTHER_DIFFERENCES: Difference[] = [
  {
    name: 'another home',
    remedy: ONE_PLACE,
    fact: 'home',
    mayHideTools: true,
    arrange: moving([
      'HOME',
      'XDG_CACHE_HOME',
      'XDG_CONFIG_HOME',
      'XDG_DATA_HOME',
      'XDG_STATE_HOME',
      'XDG_RUNTIME_DIR',
    ]),
  },
  {
    name: 'another working folder',
    remedy: 'locks usually make every path absolute, from the folder that they are given',
    fact: 'cwd',
    mayHideTools: true,
    async arrange(trial: Trial, native: Contender): Promise<StartOptions> {
      return { wrapper: afterScript(`cd "$0" && export ${MOVED}=1`, await make(trial, native, 'copy')) };
    },
  },
  {
    name: 'another locale',
    remedy: 'locks usually avoid formatted dates and numbers, and set LC_ALL=C for the tools whose output they read',
    fact: 'locale',
    async arrange(trial: Trial): Promise<StartOptions> {
      const locale = await pickLocale(trial);
      return { wrapper: withVariables({ LC_ALL: locale, LANG: locale, LANGUAGE: locale.slice(0, 2) }) };
    },
  },
  {
    name: 'another temporary folder',
    remedy: ONE_PLACE,
    fact: 'temporary',
    mayHideTools: true,
    arrange: moving(['TMPDIR', 'TMP', 'TEMP']),
  },
];
