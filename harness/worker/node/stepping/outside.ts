// What it means for a search that the lock uses a path outside its folder.
import { sep } from 'node:path';
import { mayChange } from '../../../calls/effects.ts';
import type { SightingKind } from '../../../calls/sightings.ts';
import { openEffects, opOfCall } from '../../describe.ts';
import type { NodeCall } from '../intercept/steps.ts';
import { sightAlias } from './hidden-paths.ts';
import { sight } from './sight.ts';

/** Compound calls that change nothing. */
const READS = /^(readFile|opendir|glob|openAsBlob|exists)$/;
const SPECIAL: [path: RegExp, kind: SightingKind | undefined][] = [
  [/^\/dev\/(null|std|tty|fd)/, undefined],
  [/^\/proc\/(uptime|stat|timer_list|driver\/rtc)$/, 'clock'],
  [/^\/dev\/u?random$|^\/proc\/.*\/uuid$/, 'draw'],
  [/^\/proc(\/locks)?$/, 'resource'],
];

/** It goes the same whatever others have done there, as writing to a log does. */
function learnsNothing({ name, args }: NodeCall): boolean {
  if (name === 'mkdir') return Boolean((args[1] as { recursive?: boolean } | undefined)?.recursive);
  const flag = name === 'open' ? args[1] : ((args[2] as { flag?: unknown } | undefined)?.flag ?? 'w');
  return /^(open|writeFile|appendFile)$/.test(name) && (flag === 'w' || flag === 'a');
}

function opensToWrite({ name, args: [, flags] }: NodeCall): boolean {
  return name === 'open' && (typeof flags === 'number' ? (flags & 3) !== 0 : String(flags).includes('+'));
}

export function sightOutside(call: NodeCall, dir: string): void {
  const { path, name } = call;
  const op = opOfCall(call);
  sightAlias(path);
  const special = SPECIAL.find(([pattern]) => pattern.test(path));
  if (special?.[1]) sight(special[1], path);
  if (special) return;
  const writes = !READS.test(name) && (mayChange({ op, ...openEffects(call) }) || opensToWrite(call));
  const isAbove = dir.startsWith(path.endsWith(sep) ? path : path + sep);
  // Resolving or making the path to its folder, or asking about its own process.
  if (isAbove ? op === 'mkdir' || (op !== 'list' && !writes) : !writes && path.startsWith('/proc/self/')) return;
  const kind = !writes ? 'reads outside' : learnsNothing(call) ? 'logs' : 'writes outside';
  sight(kind, path.replace(dir, '{dir}').replace(/\d{3,}\w*/g, '*'));
}
