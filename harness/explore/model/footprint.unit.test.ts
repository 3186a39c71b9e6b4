import { expect, test } from 'vitest';
import { KnownNames } from '../driver/known-names.ts';
import { footprintOf, sees } from './footprint.ts';

const owner = (who, pid) => ({ who, id: `c${who}-abc`, pid });

function mkdirOf(path, owners, names = new KnownNames()) {
  const stop = { at: 'call', call: { op: 'mkdir', name: 'mkdir', paths: [path] } };
  return footprintOf(stop, { owners, ...names.openLog() }, false);
}

test("names with two contenders' pids in them are apart, unless the pids are small", () => {
  const areApart = (a, b) => {
    const owners = [owner(0, a), owner(1, b)];
    return !sees(mkdirOf(`lock.${a}`, owners), mkdirOf(`lock.${b}`, owners));
  };
  expect([areApart(5000, 5007), areApart(7, 14), areApart(1000, 1024)]).toEqual([true, false, false]);
});

test("a number that was once nobody's pid is not taken for one later", () => {
  const names = new KnownNames();
  mkdirOf('port-8080', [owner(6, 8001)], names);
  const asFirst = mkdirOf('port-8080', [owner(0, 8080), owner(1, 8090)], names);
  const asSecond = mkdirOf('port-8080', [owner(0, 8070), owner(1, 8080)], names);
  expect(sees(asFirst, asSecond)).toBe(true);
});

test('a name with two ids in it is the same whoever started first', () => {
  const owners = [owner(0, 5000), owner(1, 5007)];
  const name = owners.map(({ id }) => id).join('+');
  expect(sees(mkdirOf(name, owners), mkdirOf(name, owners.toReversed()))).toBe(true);
});

test('a letter that stood where another does is no fixed name, and may have been taken for one', () => {
  const names = new KnownNames();
  const stopAt = (path) => ({ at: 'call', call: { paths: [path] } });
  const meet = (name) => {
    const log = names.openLog();
    const wasFamiliar = log.isFamiliar(name);
    log.keep(new Set());
    return wasFamiliar;
  };
  expect(names.wasMisled(stopAt('shards/7'), stopAt('shards/d'))).toBe(false);
  expect(['shards', 'shards', 'c', 'c', 'd', 'd'].map(meet)).toEqual([false, true, false, true, false, false]);
  expect(names.wasMisled(stopAt('shards/c'), stopAt('shards/c'))).toBe(false);
  expect(names.wasMisled(stopAt('shards/c'), stopAt('shards/e'))).toBe(true);
});
