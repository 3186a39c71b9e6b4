import type { History, TrialHeader } from '../history/events.ts';

export function historyOf(events: object[], header: Partial<TrialHeader> = {}): History {
  const plain = {
    experiment: 'e',
    variant: '',
    lock: 'l',
    expires: false,
    fs: 'local',
    kernel: 'k',
    hosts: 1,
    procs: 3,
  };
  const timing = { leaseMs: 300, renewMs: 100, watchMs: 100, wedgeAfterMs: 800 };
  return { header: { ...plain, ...timing, cold: false, trial: 1, seed: 1, ...header }, events } as History;
}
