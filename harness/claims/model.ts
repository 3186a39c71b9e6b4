// The formal model of "NFS Shared Lock": three process slots on two hosts, and one lock record.

export type ModelHost = 'local' | 'remote';
export type Action = 'spawn' | 'acquire' | 'release' | 'crash';

export interface ModelState {
  slots: readonly ('free' | 'waiting' | 'holding')[];
  record: 'none' | 'live' | 'stale';
  /** Kept after a release, as in the article, which counts those states apart. */
  owner: ModelHost;
}

export const HOST_OF_SLOT: readonly ModelHost[] = ['local', 'local', 'remote'];
export const INITIAL: ModelState = { slots: ['free', 'free', 'free'], record: 'none', owner: 'local' };
const ACTIONS: readonly Action[] = ['spawn', 'acquire', 'release', 'crash'];

/** Undefined if the model does not allow it. */
export function advance(state: ModelState, action: Action, slot: number): ModelState | undefined {
  const { slots, record, owner } = state;
  const host = HOST_OF_SLOT[slot] as ModelHost;
  if (action === 'spawn') return slots[slot] === 'free' ? { ...state, slots: slots.with(slot, 'waiting') } : undefined;
  if (action === 'acquire') {
    const allowed = slots[slot] === 'waiting' && (record === 'none' || (record === 'stale' && owner === host));
    return allowed ? { slots: slots.with(slot, 'holding'), record: 'live', owner: host } : undefined;
  }
  if (slots[slot] !== 'holding') return undefined;
  return { slots: slots.with(slot, 'free'), record: action === 'crash' ? 'stale' : 'none', owner };
}

export function reachableStates(): ModelState[] {
  const keyOf = ({ slots, record, owner }: ModelState): string => `${slots} ${record} ${owner}`;
  const seen = new Map([[keyOf(INITIAL), INITIAL]]);
  for (const state of seen.values()) {
    const successors = ACTIONS.flatMap((action) =>
      HOST_OF_SLOT.flatMap((_, slot) => advance(state, action, slot) ?? []),
    );
    for (const next of successors) if (!seen.has(keyOf(next))) seen.set(keyOf(next), next);
  }
  return [...seen.values()];
}
