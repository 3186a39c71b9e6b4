// Requests to etcd's JSON gateway, which needs no client library.
import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { answerOf, CALL_TIMEOUT_MS } from './store.ts';

/** The fields that we read, of any reply. Zero values are left out, and 64-bit numbers come as text. */
export interface Reply {
  header?: { revision?: string; member_id?: string };
  ID?: string;
  TTL?: string;
  kvs?: { key: string; create_revision: string }[];
  responses?: { response_range?: Reply }[];
  events?: unknown[];
  canceled?: boolean;
  leader?: string;
  version?: string;
  token?: string;
}

interface Failure {
  code?: number;
  grpc_code?: number;
  message?: string;
}

/** gRPC's status codes. */
export const NOT_FOUND = 5;
const WORTH_RETRYING = [undefined, 2, 4, 14];
const ATTEMPT_MS = 1500;
const BACKOFF_MS = 50;

export function statusOf(error: unknown): number | undefined {
  return (error as { status?: number }).status;
}

/** A stream wraps each reply in `result`, and each failure in `error`. */
function parseReply(line: string): Reply {
  if (!line.startsWith('{')) throw new Error('the server does not answer as the gateway of etcd 3.4 or newer does');
  const parsed: Reply & Failure & { result?: Reply; error?: string | Failure } = JSON.parse(line);
  const { code, grpc_code, message } = typeof parsed.error === 'object' ? parsed.error : parsed;
  if (message !== undefined) throw Object.assign(new Error(message), { status: grpc_code ?? code });
  return parsed.result ?? parsed;
}

export class Gateway {
  private readonly members: URL[];
  private current: number;
  private token: string | undefined;

  constructor(urls: readonly string[]) {
    this.members = urls.map((url) => new URL(url));
    this.current = process.pid % urls.length;
  }

  async logIn(): Promise<void> {
    const { username, password } = this.members.find((url) => url.username) ?? {};
    if (!username) return;
    const account = { name: decodeURIComponent(username), password: decodeURIComponent(password ?? '') };
    this.token = (await this.call('auth/authenticate', account)).token;
  }

  /** Moves on to the next member while one is down, silent or without a leader. So `body` must be safe to repeat. */
  async call(path: string, body: object): Promise<Reply> {
    for (let spentMs = 0; ; spentMs += BACKOFF_MS) {
      const [stop, began] = [new AbortController(), performance.now()];
      try {
        return await answerOf('etcd', this.stream(path, body, stop.signal), ATTEMPT_MS);
      } catch (error) {
        spentMs += Math.min(ATTEMPT_MS, performance.now() - began);
        if (!WORTH_RETRYING.includes(statusOf(error)) || spentMs + ATTEMPT_MS > CALL_TIMEOUT_MS) throw error;
        this.current = (this.current + 1) % this.members.length;
      } finally {
        stop.abort();
      }
      await sleep(BACKOFF_MS);
    }
  }

  /** Resolves to the first reply that is `wanted`. Aborting `signal` closes the connection. */
  async stream(
    path: string,
    body: object,
    signal: AbortSignal,
    wanted: (reply: Reply) => boolean = Boolean,
  ): Promise<Reply> {
    const { origin, protocol } = this.members[this.current] as URL;
    const { request } = protocol === 'https:' ? await import('node:https') : await import('node:http');
    const headers = this.token ? { authorization: this.token } : {};
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const call = request(`${origin}/v3/${path}`, { method: 'POST', headers, agent: false, signal }, resolve);
      call.on('error', reject).end(JSON.stringify(body));
    });
    let unread = '';
    for await (const chunk of response.setEncoding('utf8')) {
      const lines = (unread + chunk).split('\n');
      unread = lines.pop() ?? '';
      const reply = lines.map(parseReply).find(wanted);
      if (reply) return reply;
    }
    // A single reply has no line end.
    if (unread === '') throw new Error('etcd closed the connection');
    return parseReply(unread);
  }
}
