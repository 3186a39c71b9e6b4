// What a `cmd:` program may answer to each line. See docs/any-language.md.
import type { Context } from '../../../locks/support/contract.ts';
import { unsupported } from './parts.ts';

const TROUBLE = '(error|unsupported)( .*)?';

export const ANSWERS = {
  try: [new RegExp(`^(held( \\d{1,15})?|busy|${TROUBLE})$`), '"held" or "busy"'],
  acquire: [new RegExp(`^(held( \\d{1,15})?|${TROUBLE})$`), '"held"'],
  renew: [new RegExp(`^(held|lost|${TROUBLE})$`), '"held" or "lost"'],
  release: [new RegExp(`^(released|${TROUBLE})$`), '"released"'],
} as const;

export type Verb = keyof typeof ANSWERS;

export function phraseRequest(verb: Verb, { leaseMs, id, path }: Context): string {
  if (verb !== 'try' && verb !== 'acquire') return verb;
  if (path.includes('\n')) throw unsupported("the lock's path has a newline in it");
  return `${verb} ${leaseMs} ${id} ${path}`;
}

/** Throws what the program reports as an error. `isReported` tells that from a breach of the protocol. */
export function readAnswer(line: string | undefined): { held: boolean; token?: number } {
  const [word, ...rest] = line?.split(' ') ?? [];
  const reason = rest.join(' ') || 'the program gave no reason';
  if (word === 'error') throw Object.assign(new Error(reason), { isReported: true });
  if (word === 'unsupported') throw unsupported(reason);
  return { held: word === 'held', token: rest[0] === undefined ? undefined : Number(rest[0]) };
}

export function quoteLine(line: string): string {
  return JSON.stringify(line.length > 80 ? `${line.slice(0, 80)}…` : line);
}
