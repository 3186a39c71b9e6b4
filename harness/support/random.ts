import { createHash } from 'node:crypto';

/** A 32-bit seed that depends on every part, and on nothing else. */
export function deriveSeed(...parts: (string | number)[]): number {
  return createHash('sha256').update(JSON.stringify(parts)).digest().readUInt32BE(0);
}

/** Numbers in [0, 1), the same for the same seed. */
export function seededRandom(seed: number): () => number {
  let drawn = 0;
  return (): number => deriveSeed(seed, drawn++) / 2 ** 32;
}
