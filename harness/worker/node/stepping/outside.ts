// What it means for a search that the lock uses a path outside its folder.
import { sep } from 'node:path';
import { mayChange } from '../../../calls/effects.ts';
import { openEffects, opOfCall } from '../../describe.ts';
import type { NodeCall } from '../intercept/steps.ts';
import { sight } from './sight.ts';

/** Compound calls that change nothing. */
const READS = /^(readFile|opendir|glob|openAsBlob|exists)$/;

export function sightOutside(call: NodeCall, dir: string): void {
  const { path, name } = call;
  const op = opOfCall(call);
  const isAbove = dir.startsWith(path.endsWith(sep) ? path : path + sep);
  if (/^\/dev\/(null|std|tty|fd)/.test(path) || (isAbove && (op === 'mkdir' || (op !== 'list' && !mayChange({ op })))))
    return;
  if (/^\/proc\/(uptime|stat|timer_list|driver\/rtc)$/.test(path)) sight('clock', path);
  else if (/^\/dev\/u?random$|^\/proc\/.*\/uuid$/.test(path)) sight('draw', path);
  else if (/^\/proc\/?(locks)?$/.test(path)) sight('resource', `list of ${path}`);
  else {
    const writes = !READS.test(name) && (mayChange({ op, ...openEffects(call) }) || opensToWrite(call));
    if (writes || !path.startsWith('/proc/self/')) {
      sight(writes ? 'writes outside' : 'reads outside', path.replace(dir, '{dir}').replace(/\d{3,}\w*/g, '*'));
    }
  }
}

function opensToWrite({ name, args: [, flags] }: NodeCall): boolean {
  return name === 'open' && (typeof flags === 'number' ? (flags & 3) !== 0 : String(flags).includes('+'));
}
