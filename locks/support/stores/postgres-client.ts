// Connections to PostgreSQL, through pg.
import type { Client } from 'pg';
import type { Context } from '../contract.ts';
import { addressesOf, answerOf, CALL_TIMEOUT_MS, CONNECT_TIMEOUT_MS, missingClient, perContender } from './store.ts';

export type Sql = (text: string, values?: unknown[]) => Promise<Record<string, unknown>[]>;

export interface Postgres {
  sql: Sql;
  /** The run's own table. */
  table: string;
}

export function loadPostgresClient(): Promise<typeof import('pg')> {
  return import('pg').catch(missingClient('pg'));
}

function close(client: Client): void {
  void client.end().catch(() => {});
  client.connection.stream.destroy();
}

async function open(url: string): Promise<Client> {
  const { Client } = await loadPostgresClient();
  const client = new Client({ connectionString: url, application_name: 'lockrace' });
  client.on('error', () => {}); // the next query reports it
  // At a stricter level the loser of a race gets an error, not a refusal.
  const setUp = 'SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ COMMITTED';
  try {
    const connecting = client.connect().then(() => client.query(setUp));
    await answerOf('PostgreSQL', connecting, CONNECT_TIMEOUT_MS);
    return client;
  } catch (error) {
    close(client);
    throw error;
  }
}

/** One statement on a connection of its own. */
export async function askPostgres(url: string, text: string): Promise<Record<string, unknown>[]> {
  const client = await open(url);
  try {
    return (await answerOf('PostgreSQL', client.query(text), CONNECT_TIMEOUT_MS)).rows;
  } finally {
    close(client);
  }
}

export const connectPostgres: (context: Context) => Promise<Postgres> = perContender(async (context) => {
  const client = await open(addressesOf(context)[0] as string);
  context.signal.addEventListener('abort', () => close(client));
  const sql: Sql = (text, values) =>
    context.step(text.slice(0, text.indexOf(' ')), async () => {
      return (await answerOf('PostgreSQL', client.query(text, values), CALL_TIMEOUT_MS)).rows;
    });
  return { sql, table: context.options['store-table'] as string };
});
