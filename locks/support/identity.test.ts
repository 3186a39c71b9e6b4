import { once } from 'node:events';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { compiled } from '../../harness/support/package.ts';
import { beginAcquisition, endAcquisition, isOver } from './identity.ts';

const host = { machineId: 'm,1', bootId: 'b' };
const withField = (name, index, value) => name.split(',').with(index, value).join(',');

test.runIf(process.platform === 'linux')('only proof counts as death', async () => {
  const source = `import { beginAcquisition } from '${compiled('locks/support/identity.js')}';
    process.title = 'a) Z (b'; console.log(beginAcquisition(${JSON.stringify(host)})); setInterval(() => {}, 1000);`;
  const child = execa(process.execPath, ['--input-type=module', '-e', source], { reject: false });
  const name = String((await once(child.stdout, 'data'))[0]).trim();
  child.kill('SIGSTOP');
  const whileAlive = {
    stopped: isOver(name, host),
    pidReused: isOver(withField(name, 4, '1'), host),
    rebooted: isOver(name, { ...host, bootId: 'next' }),
  };
  child.kill('SIGKILL');
  await child;

  expect(whileAlive).toEqual({ stopped: false, pidReused: true, rebooted: true });
  expect(isOver(name, host)).toBe(true);
  expect(isOver(name, { ...host, machineId: 'other' })).toBe(false);
  expect(isOver(withField(name, 2, 'other-namespace'), host)).toBe(false);
  expect(isOver('nonsense', host)).toBe(false);

  const own = beginAcquisition(host);
  expect(isOver(own, host)).toBe(false);
  expect(isOver(own, { ...host, bootId: 'unknown-boot' })).toBe(false);
  expect(isOver(withField(own, 1, 'unknown-boot'), host)).toBe(false);
  endAcquisition(own);
  expect(isOver(own, host)).toBe(true);
});
