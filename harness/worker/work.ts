// A holder's work on the protected resource. These calls are not the lock's, so no tap sees them.
import { unseen } from './node/intercept/steps.ts';
import { Resource } from './resource.ts';
import type { Session } from './session.ts';

const resources = new WeakMap<Session, Resource>();

export function resourceOf(session: Session): Resource {
  const resource = resources.get(session) ?? new Resource(session.context.dir, session.context.id);
  resources.set(session, resource);
  return resource;
}

/**
 * The check and the read. Returns the write, which does not look again whether the lock is still held; or undefined
 * if it is not held now.
 */
export function beginUpdate(session: Session, fenced: boolean): (() => void) | undefined {
  if (!session.hold) return undefined;
  const resource = resourceOf(session);
  const access = { token: session.hold.token, fenced };
  const value = unseen(() => resource.read(access));
  return (): void => {
    const accepted = value !== undefined && unseen(() => resource.write(access, value + 1));
    if (!accepted) session.report({ type: 'write-refused', token: access.token });
  };
}
