import { expect, test } from 'vitest';
import { readGroupLimits } from './limits.ts';

test("every cgroup above this process that has a limit counts, and a container's own", () => {
  const files = {
    '/proc/self/cgroup': '0::/user.slice/app.scope\n',
    '/sys/fs/cgroup/pids.max': '500\n',
    '/sys/fs/cgroup/pids.current': '70\n',
    '/sys/fs/cgroup/user.slice/pids.max': 'max\n',
    '/sys/fs/cgroup/user.slice/app.scope/pids.max': '100\n',
    '/sys/fs/cgroup/user.slice/app.scope/pids.current': '12\n',
  };
  const limits = readGroupLimits((path) => files[path] ?? '');
  expect(limits.map(({ max, used }) => `${used()} of ${max}`)).toEqual(['70 of 500', '12 of 100']);
  expect(readGroupLimits(() => '')).toEqual([]);
});
