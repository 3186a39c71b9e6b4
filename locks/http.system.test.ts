// A user's own service, sound or not.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { distinct, run } from '../harness/testing/cli.ts';
import { listen } from '../harness/testing/sockets.ts';
import { readEverything } from '../harness/testing/stores.ts';

/** `quirks` may have `anyoneReleases`, `token(last, isFree)`, `seconds(asked, method)`, `loses(method, holder)` and `answer(request, asked)`. */
async function serve(quirks = {}) {
  const locks = new Map();
  const decide = (method, name, { holder, token, seconds: asked }) => {
    const lock = locks.get(name) ?? { token: 0, until: 0 };
    const [isLive, seconds] = [lock.until > performance.now(), quirks.seconds?.(asked, method) ?? asked];
    const isHolder = isLive && lock.holder === holder && (method === 'POST' || lock.token === token);
    if (method === 'DELETE' && (isHolder || quirks.anyoneReleases)) {
      lock.until = 0;
      return [204];
    }
    if (!isHolder && (isLive || method !== 'POST')) return [409, { title: 'No' }];
    const next = isHolder ? lock.token : (quirks.token?.(lock.token, lock.until === 0) ?? lock.token + 1);
    locks.set(name, { holder, token: next, until: performance.now() + 1000 * seconds });
    return [method === 'POST' ? 201 : 200, { token: next, expires_in: seconds }];
  };
  const server = createServer(async (request, response) => {
    const asked = JSON.parse((await text(request).catch(() => '')) || '{}');
    const [status, body] = quirks.answer?.(request, asked) ?? decide(request.method, request.url.split('?')[0], asked);
    if (quirks.loses?.(request.method, asked.holder)) request.socket.destroy();
    else response.writeHead(status).end(JSON.stringify(body));
  });
  return `http-url=http://127.0.0.1:${await listen(server)}`;
}

async function race(quirks, args, env = {}) {
  return run(`--locks http --procs 2 --lease 2s --watch 100ms ${args} --lock-option ${await serve(quirks)}`, [], {
    env,
  });
}

const verdictsOf = ({ trials }) => distinct(trials, 'verdict').filter((verdict) => verdict !== 'inconclusive');

test('a sound service passes, though the first reply to each request is lost', async () => {
  const seen = new Set();
  const loses = (method, holder) => seen.size < seen.add(method + holder).size;
  expect(verdictsOf(await race({ loses }, '--exp kill,pause,churn --trials 3'))).toEqual(['ok']);
});

test('one that lets anyone release has two leaders after a late release', async () => {
  const { trials } = await race({ anyoneReleases: true }, '--exp pause --trials 3');
  expect(trials[2]).toMatchObject({ variant: 'late release', verdict: expect.stringMatching(/multi-leader|dropped/) });
});

test('and is caught too if the successor learns of it before anyone else gets in', async () => {
  // After the first holder's release, everyone is kept waiting until a renewal has been refused.
  const robbed = new Set();
  const answer = ({ method, url }, { token }) => {
    const [name] = url.split('?');
    if (method === 'DELETE' && token === 1 && !name.includes('probe')) robbed.add(name);
    if (method === 'PUT' && token > 1) robbed.delete(name);
    return method === 'POST' && robbed.has(name) ? [503] : undefined;
  };
  const { trials } = await race({ anyoneReleases: true, answer }, '--exp pause --trials 3 --renew 100ms');
  expect(trials[2].verdict).toMatch(/multi-leader|dropped|inconclusive/);
});

test('a refused release within the lease is an error', async () => {
  const answer = ({ method, url }) => (method === 'DELETE' && !url.includes('probe') ? [409] : undefined);
  const { trials } = await run(
    `--locks http --exp race --procs 2 --trials 1 --lease 1m --lock-option ${await serve({ answer })}`,
  );
  expect(trials).toMatchObject([{ verdict: 'error', detail: expect.stringContaining('refused the DELETE') }]);
});

test('a token is sent back as it came, and each URL must answer, to its own account', async () => {
  const strict = (account) => ({
    token: (last) => String(Number(last) + 1),
    answer: ({ headers }) => (headers.authorization === `Basic ${btoa(account)}` ? undefined : [401]),
  });
  const at = async (account, quirks) => (await serve(quirks)).replace('http-url=http://', `http://${account}@`);
  const both = async (quirks) =>
    run(
      `--locks http --exp race --procs 2 --trials 1 --lease 1m --lock-option http-url=${await at('a:b', strict('a:b'))},${await at('c:d', quirks)}`,
    );
  expect(verdictsOf(await both(strict('c:d')))).toEqual(['multi-leader']);
  expect(await both({ answer: () => [503] })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/127\.0\.0\.1:\d+: .*503/),
  });
});

test.each([
  ['always gives the same token', () => 7, 'kill'],
  ['counts from 1 again after a release', (last, isFree) => (isFree ? 1 : last + 1), 'churn'],
])('one that %s is damaged', async (_, token, experiment) => {
  const { trials } = await race({ token }, `--exp ${experiment} --trials 1`);
  expect(trials).toMatchObject([{ verdict: 'damaged', detail: expect.stringContaining('cannot fence') }]);
});

test.each([
  [() => 6, '--lease 2s', '6000'],
  [(asked) => 4 * asked, '--lease 1s', '4000'],
  [(asked, method) => asked + (method === 'POST' ? 0.9 : 0), '--lease 2s', '2000'],
  [(asked) => Math.min(asked, 2), '--lease 1m', '2000'],
])('it is judged by the lease that it grants', async (seconds, lease, lease_ms) => {
  const { trials } = await run(
    `--locks http --exp kill --procs 2 --trials 1 ${lease} --lock-option ${await serve({ seconds })}`,
  );
  expect(trials).toMatchObject([{ verdict: 'ok', lease_ms }]);
});

test.each([
  [() => [404, { title: 'Nothing\nhere' }], /answered POST with 404: Nothing here/],
  [() => [302], /answered POST with 302/],
  [() => [201, { expires_in: 2 }], /no "token"/],
  [() => [201, { token: 1 }], /no number "expires_in"/],
  [() => [201, 'x'.repeat(100_000)], /over 65536 bytes/],
  [({ method }) => (method === 'PUT' ? [404] : undefined), /refused the PUT of a holder/],
  [({ method }) => (method === 'DELETE' ? [404] : undefined), /refused the DELETE of a holder/],
  [({ method }) => (method === 'DELETE' ? [204] : undefined), /kept a lock after its holder's DELETE/],
  [({ method }) => (method === 'PUT' ? [200, { token: 9 }] : undefined), /another token/],
  [
    ({ method }) => (method === 'PUT' ? [200, { expires_in: 60 }] : undefined),
    /granted 60 s, where its lease was taken to be 2 s/,
  ],
])('a service that does not fit the API is refused in one line', async (answer, cause) => {
  const { exitCode, stderr } = await race({ answer }, '--exp race --trials 1');
  expect([exitCode, stderr.split('\n')]).toEqual([2, [expect.stringMatching(cause)]]);
});

test('two instances that share nothing have two leaders in every race', async () => {
  const urls = `${await serve()},${(await serve()).replace('http-url=', '')}`;
  const { trials } = await run(`--locks http --exp race --procs 2 --trials 4 --lease 1m --lock-option ${urls}`);
  expect(distinct(trials, 'verdict')).toEqual(['multi-leader']);
});

test('a failure of the service is an error, and no refusal', async () => {
  const answer = ({ url }) => (url.includes('probe') ? undefined : [500]);
  expect(verdictsOf(await race({ answer }, '--exp race --trials 1'))).toEqual(['error']);
});

test('an authorization from the environment is sent, and never saved', async () => {
  const answer = ({ headers }) => (headers.authorization === 'Bearer hunter2' ? undefined : [401]);
  const result = await race({ answer }, '--exp race --trials 1', { LOCKRACE_HTTP_AUTHORIZATION: 'Bearer hunter2' });
  expect(verdictsOf(result)).toEqual(['ok']);
  expect(readEverything(result)).not.toContain('hunter2');
});
