// Calls that reach more than their paths say.
import fs from 'node:fs';
import { classifyProbe } from '../../../calls/probes.ts';
import { opOfCall } from '../../describe.ts';
import { inScope, isFollowed, type NodeCall } from '../intercept/steps.ts';
import { sight } from './sight.ts';

const OWN = new RegExp(`^/(?:dev|proc/(?:self|thread-self|${process.pid}))/(?:fd/(\\d+)|cwd|root(/.*))(?:/|$)`);
const CLIMBS = /[/\\]\.\.(?:[/\\]|$)/;

function isFolder(fd: number): boolean {
  try {
    return fs.fstatSync(fd).isDirectory();
  } catch {
    return false;
  }
}

/** Whether it depends on folders that it does not name: one that it has open, or one that `..` leaves. Call it unseen. */
export function goesByFolders(call: NodeCall): boolean {
  const { kind, traced, fd, target, args } = call;
  if (kind !== 'fs' || traced) return false;
  if (fd !== undefined) return ['stat', 'utimes', 'chmod'].includes(opOfCall(call)) && isFolder(fd);
  return args.slice(0, target === undefined ? 1 : 2).some((path) => typeof path === 'string' && CLIMBS.test(path));
}

/** Notices a path that leads into the trial's directory by one of the kernel's links. */
export function sightAlias(path: string): void {
  const [isLink, fd, fromRoot] = OWN.exec(path) ?? [];
  if (!isLink) return;
  if (fd ? isFollowed(Number(fd)) : inScope(fromRoot ?? process.cwd())) sight('way round', '/proc/self');
}

export function sightProbe(path: string): void {
  if (path.startsWith(`/proc/${process.pid}/`)) return void sightAlias(path);
  const kind = classifyProbe(path);
  if (kind) sight(kind);
}
