// A sweep of one or two locks has a chart of its own, and would crowd the charts that compare all locks.
import { type Group, groupBy, SETTING, type Trial } from '../groups.ts';

/** Whether the chart of the lease trade-off has a trial's setting. `trials` are the whole study's. */
export function inTradeoff(trials: readonly Trial[]): (trial: Trial) => boolean {
  const swept = groupBy(
    trials.filter(({ pause_ms }) => pause_ms !== undefined),
    ...SETTING,
  );
  return (trial: Trial): boolean => swept.some(([one]) => SETTING.every((key) => one[key] === trial[key]));
}

function isSameWish(a: Trial, b: Trial): boolean {
  const asked = (trial: Trial): number => trial.lease_raised_from_ms ?? trial.lease_ms;
  return a.place === b.place && a.procs === b.procs && asked(a) === asked(b);
}

/** Of each lock, keeps the settings that it shares with most others, and any that are not shown elsewhere. */
export function withoutSweeps(trials: Group, shownElsewhere: (setting: Group) => boolean): Group {
  const settings = groupBy(trials, ...SETTING);
  const sharers = (trial: Trial): number => settings.filter(([other]) => isSameWish(trial, other)).length;
  const isAside = ([trial]: Group): boolean =>
    settings.some(
      ([other]) => other.lock === trial.lock && other.place === trial.place && sharers(other) > sharers(trial),
    );
  return settings.filter((setting) => !(shownElsewhere(setting) && isAside(setting))).flat() as Group;
}
