// Random draws. Their leading bits follow from the contender's rank, so that branches and the order of random names are
// the same in every schedule. The rest stay random, so that names are as unique as ever.
import { hook } from './hooks.ts';
import type { Draws } from './protocol.ts';
import { sight } from './sight.ts';

/** The share of the range that the lowest and the highest draws come from. Less would make honest nonces collide. */
const EXTREME = 0.001;
/** Later draws are as usual. No run of luck lasts for ever, and one that did would wedge a lock that recovers by lot. */
const MAX_EXTREME_DRAWS = 64;
const STRATA = 16;
const CELLS = 256;

const realRandom = Math.random;
let source: { rank: number; draws: Draws; made: number } | undefined;

/** With no arguments, draws are real again. */
export function seedDraws(rank?: number, draws: Draws = 'seeded'): void {
  source = rank === undefined ? undefined : { rank, draws, made: 0 };
}

function scramble(value: number): number {
  const mixed = Math.imul(value ^ (value >>> 15), 0x9e3779b1);
  return (mixed ^ (mixed >>> 16)) >>> 0;
}

/** In [0, 1), or undefined outside a schedule. No two contenders' nth draws are near each other. */
function draw(what: string): number | undefined {
  sight('draw', what);
  if (!source) return undefined;
  const { rank, draws } = source;
  const turn = scramble(++source.made);
  const stratum = (turn + 7 * rank) % STRATA;
  const value = (stratum + ((scramble(turn + rank) % CELLS) + realRandom()) / CELLS) / STRATA;
  if (draws === 'seeded' || source.made > MAX_EXTREME_DRAWS) return value;
  return value * EXTREME + (draws === 'lowest' ? 0 : 1 - EXTREME);
}

export function hookMathRandom(): void {
  hook(Math, 'random', (_, real) => draw('Math.random') ?? real());
}

/** Sets the start of random bytes, or the first of random numbers. */
function lead<T>(target: T, what: string, offset = 0, size = Number.POSITIVE_INFINITY): T {
  let value = draw(what);
  if (value === undefined) return target;
  if ((target instanceof Uint32Array || target instanceof Uint16Array) && size > 0) {
    target[offset] = value * 256 ** target.BYTES_PER_ELEMENT;
  }
  for (let index = 0; target instanceof Uint8Array && index < Math.min(3, size); index++) {
    value *= 256;
    target[offset + index] = value;
    value %= 1;
  }
  return target;
}

function leadUuid(uuid: string): string {
  return lead(Buffer.from(uuid.slice(0, 6), 'hex'), 'randomUUID').toString('hex') + uuid.slice(6);
}

/** For a function that gives its result either by returning it or to a callback. */
function hookResult<T>(owner: object, name: string, change: (result: T, args: unknown[]) => T): void {
  hook(owner, name, (args, real) => {
    const callback = args.at(-1);
    if (typeof callback !== 'function') return change(real(...args) as T, args);
    const given = args.slice(0, -1);
    return real(...given, (error: unknown, result: T) => callback(error, error ? result : change(result, given)));
  });
}

export function hookCryptoDraws(): void {
  const crypto: typeof import('node:crypto') = require('node:crypto');
  const web = Object.getPrototypeOf(crypto.webcrypto);
  for (const name of ['randomBytes', 'randomFill', 'randomFillSync']) {
    hookResult(crypto, name, (bytes, [, offset, size]) => lead(bytes, name, offset as number, size as number));
  }
  hookResult(web, 'getRandomValues', (values) => lead(values, 'getRandomValues'));
  for (const owner of [crypto, web]) hookResult(owner, 'randomUUID', leadUuid);
  hookResult<number>(crypto, 'randomInt', (drawn, args) => {
    const [min, max] = (args[1] === undefined ? [0, args[0]] : args) as [number, number];
    const value = draw('randomInt');
    return value === undefined ? drawn : min + Math.floor(value * (max - min));
  });
}
