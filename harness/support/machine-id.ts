// machine-id(5) asks that the id be kept confidential, and that a program use a keyed hash of it in its place.
import fs from 'node:fs';

// Taken before a lock can replace it.
const { readFileSync } = fs;

let known: string | undefined;

/** Empty if there is none. The file may also be empty, or say "uninitialized". */
export function parseMachineId(text: string): string {
  return /^[0-9a-f]{32}$/i.exec(text.trim())?.[0] ?? '';
}

function readOnce(): string {
  try {
    known ??= parseMachineId(readFileSync('/etc/machine-id', 'utf8'));
  } catch {
    known = '';
  }
  return known;
}

/** For text from a lock, which may have read the id for itself. */
export function hideMachineId(text: string): string {
  const id = known ?? readOnce();
  return id === '' ? text : text.replaceAll(id, '<machine>');
}
