// Text for the history, without the paths and ids that differ from one trial or machine to the next.
import { constants } from 'node:os';
import type { Context } from '../../locks/support/contract.ts';
import { codeOf, messageOf, oneLine } from '../support/errors.ts';
import type { Call, Outcome } from './intercept/steps.ts';

/** Node has no name for some errnos, ESTALE among them. */
function nameErrnos(text: string): string {
  return text.replace(/Unknown system error -(\d+)/g, (whole: string, number: string) => {
    return Object.entries(constants.errno).find(([, errno]) => errno === Number(number))?.[0] ?? whole;
  });
}

function mask(text: string, { dir, id, host }: Context): string {
  return text
    .replaceAll(`${dir}/`, '')
    .replaceAll(dir, '.')
    .replaceAll(id, '<id>')
    .replaceAll(host.machineId, '<machine>')
    .replaceAll(host.bootId, '<boot>');
}

export function describeError(error: unknown, context: Context): string {
  const code = codeOf(error);
  const message = messageOf(error);
  const needsCode = code !== undefined && code !== 'ELOCKUNSUPPORTED' && !message.includes(code);
  return oneLine(mask(nameErrnos(needsCode ? `${code}: ${message}` : message), context));
}

/** Such as `lock`, or `lock.* -> lock`. */
export function describePath({ kind, path, target }: Call, context: Context): string {
  if (kind === 'probe') return 'pid';
  const shorten = (name: string): string => mask(name, context).replace(/[^/.]*(<\w+>|\d)[^/]*/g, '*');
  return target === undefined ? shorten(path) : `${shorten(path)} -> ${shorten(target)}`;
}

export function describeOutcome(outcome: Outcome): string {
  return outcome.failed ? nameErrnos(codeOf(outcome.error) ?? 'error') : 'ok';
}
