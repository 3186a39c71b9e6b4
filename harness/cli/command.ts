import type { Catalogue } from '../jobs/catalogue.ts';
import type { FlagSpecs, FlagValues } from '../jobs/flags.ts';

export const EXIT = { ok: 0, finding: 1, usage: 2, error: 3 } as const;

export interface Invocation<Specs extends FlagSpecs> {
  flags: FlagValues<Specs>;
  operands: string[];
  catalogue: Catalogue;
  /** Aborted by Ctrl-C, SIGTERM or SIGHUP, with the signal's name as its reason. */
  signal: AbortSignal;
}

/** The default export of a file in commands/, which is named after the command. */
export interface Command<Specs extends FlagSpecs = FlagSpecs> {
  description: string;
  /** What follows the command's name, such as `DIR...`, and how many it takes. */
  operands?: { usage: string; min: number; max: number };
  flags: Specs;
  /** Returns the exit status. */
  run(invocation: Invocation<Specs>): Promise<number>;
}
