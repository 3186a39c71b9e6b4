import type { Session } from '../session.ts';

/** False if what a command has left running does not end. */
export default async function awaitBackground({ lock }: Session): Promise<boolean> {
  return (await lock.awaitBackground?.()) ?? true;
}
