// Divides the tree of a plain enumeration among runners that never talk. Each walks the top of it, down to where it has
// fanned out into parts, and goes on into its own parts only.
import type { Move } from './state.ts';

/** Parts differ widely in size, so each runner needs many. Each also costs the other runners one schedule. */
const PARTS_EACH = 16;

/** Where a branch lies in the top of the tree: it is choice number `choice` of `choices`. */
export interface Place {
  choice: number;
  choices: number;
}

/** Neighbouring choices are alike in size, as all that end in a crash are, so they are not dealt in turn. */
function scatter(choice: number): number {
  return Math.imul(choice + 1, 0x9e3779b1) >>> 16;
}

export class Share {
  /** All that it has met, whoever's they are. Runners that met different ones did not divide the same tree. */
  readonly parts = new Set<string>();

  private readonly index: number;
  private readonly count: number;

  constructor(index: number, count: number) {
    this.index = index;
    this.count = count;
  }

  /** Those of `moves` that are this runner's, each with its place unless it lies within a part. */
  divide(moves: readonly Move[], from: Place): [Move, Place?][] {
    // A runner drops audits once it has found a wedge, so they may not count. Nothing branches within one.
    const counted = moves.filter(({ type }) => type !== 'audit');
    return moves.flatMap((move): [Move, Place?][] => {
      if (move.type === 'audit') return [[move]];
      const choice = from.choice * counted.length + counted.indexOf(move);
      const choices = from.choices * counted.length;
      if (choices < PARTS_EACH * this.count) return [[move, { choice, choices }]];
      this.parts.add(`${choice}/${choices}`);
      return scatter(choice) % this.count === this.index ? [[move]] : [];
    });
  }
}
