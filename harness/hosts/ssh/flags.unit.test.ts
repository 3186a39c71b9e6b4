import { expect, test } from 'vitest';
import { parseSshFlags } from './flags.ts';

test.each(['-oProxyCommand=x', 'a b', 'a;b', '$(a)', '`a`', '-l@a', 'a@-b', 'a@', '%h', 'a\nb', 'ssh://a', 'a:0'])(
  'the host %j is refused',
  (ssh) => expect(() => parseSshFlags({ ssh, dir: '/d' })).toThrow(/^--ssh needs hosts|^the port of/),
);

test('users, ports and addresses become separate arguments', () => {
  const { targets } = parseSshFlags({ ssh: 'alice@a, b:2222,bob@corp@[::1]:22,alice@a', dir: '/d' });
  expect(targets.map(({ args }) => args.join(' '))).toEqual([
    '-l alice -- a',
    '-p 2222 -- b',
    '-l bob@corp -p 22 -- ::1',
  ]);
});

test.each([
  [{ ssh: 'a' }, '--ssh needs --dir'],
  [{ ssh: 'a', dir: 'scratch' }, 'absolute path'],
  [{ ssh: 'a', dir: '/d', fs: 'nfs' }, 'leave out --fs'],
  [{ ssh: 'a', dir: '/d', hosts: '2' }, 'leave out --hosts'],
  [{ ssh: 'a', dir: '/d', 'ssh-node': "no'de" }, '--ssh-node cannot'],
  [{ ssh: 'a', dir: '/d', 'ssh-config': '/no/such/file' }, 'cannot read --ssh-config'],
  [{ 'ssh-node': 'node' }, 'need --ssh'],
])('%j is refused', (flags, message) => expect(() => parseSshFlags(flags)).toThrow(message));
