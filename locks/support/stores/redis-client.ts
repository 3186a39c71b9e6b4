// Connections to Redis, through ioredis.
import type { Context } from '../contract.ts';
import { addressesOf, answerOf, CALL_TIMEOUT_MS, CONNECT_TIMEOUT_MS, missingClient, perContender } from './store.ts';

const IF_OURS = "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end";
export const EXTEND_IF_OURS = `${IF_OURS} return redis.call('PEXPIRE', KEYS[1], ARGV[2])`;
export const DELETE_IF_OURS = `${IF_OURS} return redis.call('DEL', KEYS[1])`;

export type Word = string | number;
export type Redis = (command: string, ...words: Word[]) => Promise<unknown>;

interface Connection {
  /** Connects unless it is connected. */
  ready(): Promise<void>;
  send: Redis;
  close(): void;
}

export function loadRedisClient(): Promise<Pick<typeof import('ioredis'), 'Redis'>> {
  return import('ioredis').catch(missingClient('ioredis'));
}

async function open(url: string): Promise<Connection> {
  const { Redis } = await loadRedisClient();
  // Nothing is queued or sent again: a SET that arrived late would take the lock for a contender that had given up.
  const client = new Redis(url, {
    lazyConnect: true,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    retryStrategy: null,
    enableReadyCheck: false,
    connectTimeout: CONNECT_TIMEOUT_MS,
    disconnectTimeout: 0,
  });
  // The cause comes as an event, and `connect` says only that the connection is closed.
  let cause: unknown;
  client.on('error', (error: unknown) => (cause = error));
  let connecting: Promise<void> | undefined;
  const ready = (): Promise<void> => {
    if (!connecting || client.status === 'end') {
      cause = undefined;
      connecting = client.connect().catch((error: unknown) => Promise.reject(cause ?? error));
    }
    return connecting;
  };
  return {
    ready: (): Promise<void> => answerOf('Redis', ready(), CONNECT_TIMEOUT_MS),
    send(command: string, ...words: Word[]): Promise<unknown> {
      const reply = ready().then(() => client.call(command, ...words));
      return answerOf('Redis', reply, CALL_TIMEOUT_MS);
    },
    close: (): void => void client.stream?.destroy(),
  };
}

/** One command on a connection of its own. */
export async function askRedis(url: string, command: string, ...words: Word[]): Promise<unknown> {
  const { ready, send, close } = await open(url);
  try {
    await ready();
    return await send(command, ...words);
  } finally {
    close();
  }
}

/** A minority of the servers may be down. */
export const connectRedlock: (context: Context) => Promise<Redis[]> = perContender(async (context) => {
  const connections = await Promise.all(addressesOf(context).map(open));
  for (const { close } of connections) context.signal.addEventListener('abort', close);
  const attempts = await Promise.allSettled(connections.map(({ ready }) => ready()));
  const failures = attempts.filter((attempt) => attempt.status === 'rejected');
  if (failures.length >= connections.length / 2) throw failures[0]?.reason;
  return connections.map(({ send }): Redis => {
    return (command, ...words) => context.step(command, () => send(command, ...words));
  });
});

export async function connectRedis(context: Context): Promise<Redis> {
  return (await connectRedlock(context))[0] as Redis;
}
