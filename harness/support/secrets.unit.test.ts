import { expect, test } from 'vitest';
import { hideSecretOptions, hideSecrets, hideSecretsInCode } from './secrets.ts';

test.each([
  ['redis://:pw@h:1/2', 'redis://***@h:1/2'],
  ['redis://pw@h', 'redis://***@h'],
  ['x=postgres://al:p@s/s #,w@h/db', 'x=postgres://***@h/db'],
  ['x=redis://:a@h1,redis://h2:1, redis://u:b@h3', 'x=redis://***@h1,redis://h2:1, redis://***@h3'],
  ['postgres://h/db?password=a b&sslmode=disable', 'postgres://h/db?password=***&sslmode=disable'],
  ['redis-url=al:pw@h', 'redis-url=***@h'],
  ['postgres-url=host=h password=pw', 'postgres-url=host=h password=***'],
])('hides the secret in %s', (text, hidden) => {
  expect(hideSecrets(text)).toBe(hidden);
});

test.each(['alice@host', 'file:///app/node_modules/@scope/lock.js', 'etcd-url=http://h:2379'])('leaves %s', (text) => {
  expect(hideSecrets(text)).toBe(text);
});

test('hides the values of options, and keeps their keys', () => {
  const options = { 'db-password': 'pw', 'redis-url': 'redis://:pw@h', 'a://b:c@d': 'e', plain: '1' };
  expect(hideSecretOptions(options)).toEqual({ ...options, 'db-password': '***', 'redis-url': 'redis://***@h' });
});

test.each([
  ['connect(password="a b", x=1)', 'connect(password="***", x=1)'],
  ['PGPASSWORD=abc psql; next', 'PGPASSWORD=*** psql; next'],
  ["url = 'h/db?password=abc'; next", "url = 'h/db?password=***'; next"],
  ['"password=Tr0ub(4)dor host=h"', '"password=*** host=h"'],
  ['"password=ab(c x=now()"', '"password=*** x=now()"'],
  ["PGPASSWORD='$ecret'", "PGPASSWORD='***'"],
  ['f(password=b"a", db_password="""b""")', 'f(password=b"***", db_password="""***""")'],
  ['f(password=a, db_password=b)', 'f(password=***, db_password=***)'],
  ['password=env1 next', 'password=*** next'],
  ['password=ab(c next', 'password=*** next'],
  ...[
    "const password=process.env.PW ?? ''; next",
    "password=os.environ['PW']",
    'password="$1" next',
    'password=ask(); next',
    'password=ask(',
    'password=process.env?.PW',
    'password=os.getenv(name,',
    'f(password=None)',
    'password=f"{word}"',
    `password="${'\\'.repeat(200)}`,
  ].map((code) => [code, code]),
])('in code, hides a value and no more: %s', (code, hidden) => {
  expect(hideSecretsInCode(code)).toBe(hidden);
});
