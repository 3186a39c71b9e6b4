// Text for the history, without the paths and ids that differ from one trial or machine to the next.
import { constants as fsConstants } from 'node:fs';
import { constants } from 'node:os';
import type { Context } from '../../locks/support/contract.ts';
import { type Call, type Op, opOf } from '../calls/call.ts';
import { VARYING_PART } from '../calls/owner-names.ts';
import { codeOf, messageOf, oneLine, withCode } from '../support/errors.ts';
import { hideMachineId } from '../support/machine-id.ts';
import type { NodeCall, Outcome } from './node/intercept/steps.ts';
import { withSlashes } from './paths.ts';

const { O_CREAT, O_TRUNC } = fsConstants;

/** Node has no name for some errnos, ESTALE among them. */
function nameErrnos(text: string): string {
  return text.replace(/Unknown system error -(\d+)/g, (whole: string, number: string) => {
    return Object.entries(constants.errno).find(([, errno]) => errno === Number(number))?.[0] ?? whole;
  });
}

function mask(text: string, { dir, id, host }: Context): string {
  const folder = withSlashes(dir);
  return hideMachineId(withSlashes(text))
    .replaceAll(`${folder}/`, '')
    .replaceAll(folder, '.')
    .replaceAll(id, '<id>')
    .replaceAll(host.machineId, '<machine>')
    .replaceAll(host.bootId, '<boot>');
}

export function describeError(error: unknown, context: Context): string {
  const text = codeOf(error) === 'ELOCKUNSUPPORTED' ? messageOf(error) : withCode(error);
  return oneLine(mask(nameErrnos(text), context));
}

/** Relative to the trial's directory, with a `*` for each part that differs between trials. */
export function shortenPath(path: string, context: Context): string {
  return mask(path, context).replace(VARYING_PART, '*');
}

/** Such as `lock`, `lock (wx)` for an open, or `lock.* -> lock`. */
export function describePath({ kind, name, path, target, args, traced }: NodeCall, context: Context): string {
  if (traced) return shortenPath(traced.subject, context);
  if (kind === 'probe') return 'pid';
  const shorten = (full: string): string => shortenPath(full, context);
  if (name === 'open' && typeof args[1] === 'string') return `${shorten(path)} (${args[1]})`;
  return target === undefined ? shorten(path) : `${shorten(path)} -> ${shorten(target)}`;
}

/** For a trace, in which a program's files have their real names. */
export function labelCall(call: NodeCall, context: Context): string {
  if (!call.traced) return describePath(call, context);
  const { subject, detail } = call.traced;
  return mask(detail ? `${subject} (${detail})` : subject, context);
}

export function opOfCall({ kind, name, traced }: NodeCall): Op {
  if (traced) return traced.op;
  if (kind === 'fs') return opOf(name);
  if (kind === 'custom') return 'opaque';
  // Closing a file under /proc asks nothing.
  return name === 'close' ? 'close' : 'probe';
}

/** Undefined unless it opens a file. */
export function openEffects({ kind, name, args, traced }: NodeCall): Pick<Call, 'creates' | 'truncates'> | undefined {
  if (traced) return { creates: traced.creates, truncates: traced.truncates };
  if (kind !== 'fs' || opOf(name) !== 'open') return undefined;
  const flags = args[1];
  if (typeof flags === 'number') return { creates: (flags & O_CREAT) !== 0, truncates: (flags & O_TRUNC) !== 0 };
  const text = typeof flags === 'string' ? flags : 'r';
  return { creates: /[wa]/.test(text), truncates: text.includes('w') && !text.includes('x') };
}

export function describeOutcome(outcome: Outcome): string {
  return outcome.failed ? nameErrnos(codeOf(outcome.error) ?? 'error') : 'ok';
}

/** Also says where a call that succeeded found nothing. */
export function describeResult(call: NodeCall, outcome: Outcome): string {
  if (outcome.failed) return describeOutcome(outcome);
  const { value } = outcome;
  if (call.traced) return String(value);
  const op = opOfCall(call);
  if (op === 'opaque')
    return typeof value !== 'object' && /^(true|false|-1|E[A-Z]+)$/.test(String(value)) ? String(value) : 'ok';
  // With `throwIfNoEntry: false`.
  if (call.name.endsWith('stat') && value === undefined) return 'ENOENT';
  const isEmpty = call.name === 'read' ? value === 0 : call.name === 'readdir' && (value as unknown[]).length === 0;
  return isEmpty ? 'empty' : 'ok';
}
