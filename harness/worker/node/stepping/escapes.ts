// Notices the ways round node:fs and the virtual clock. What Node starts is checked against a list of what is harmless,
// so a way that nobody thought of is noticed too.
import fs from 'node:fs';
import os from 'node:os';
import { basename, isAbsolute } from 'node:path';
import type { SightingKind } from '../../../calls/sightings.ts';
import { answersToPid } from '../../../support/process-tree.ts';
import { ownTimers } from '../../leftovers.ts';
import { isBelowScope, unseen } from '../intercept/steps.ts';
import { areTimersHeld } from './held-timers.ts';
import { isStartingWatcher } from './held-watchers.ts';
import { hook, observe } from './hooks.ts';
import { sight } from './sight.ts';

/** Types of async resource. Node's own are in capitals, but for its timers. */
const HARMLESS =
  /[a-z ]|^(PROMISE|FSREQ\w+|FILEHANDLE\w*|DIRHANDLE|ZLIB|SIGNALWRAP|(TTY|PIPE|WRITE|SHUTDOWN)WRAP|MESSAGEPORT|BLOBREADER|STREAM_\w+)$/;
const SOCKETS = /^(TCP|PIPE(CONNECT|SERVER)|UDP|TLS|HTTP|QUIC|DNS|GET\w+INFO|QUERY)/;
const NATIVE_BUILT_INS = /^NativeModule (sqlite|wasi|ffi)$/;

/** Timers that are neither ours nor held. */
const strayTimers = new Set<{ _destroyed?: boolean }>();
const children = new Set<{ pid?: number }>();
/** Work of node:crypto's. */
const jobs = new Map<number, { ondone?: unknown }>();
const nativeBuiltIns = new Set<string>();
let settingOwnTimer = false;
let isInStep: () => boolean = () => false;
let modulesChecked = 0;
let title: string | undefined;

/** Within `context.step`, the lock has answered for it. */
function sightHidden(kind: SightingKind): void {
  if (!isInStep()) sight(kind);
}

function onResource(id: number, type: string, __: number, resource: object): void {
  if (type === 'PROMISE') return;
  if (type === 'Timeout') {
    if (settingOwnTimer || isInStep()) return;
    strayTimers.add(resource);
    if (areTimersHeld()) sight('timer');
  } else if (SOCKETS.test(type)) sight('socket');
  else if (type === 'WORKER') sightHidden('thread');
  else if (type === 'PROCESSWRAP') {
    children.add(resource);
    sightHidden('child');
  } else if (type === 'STATWATCHER') sight('watcher', 'fs.watchFile');
  else if (type === 'FSEVENTWRAP') {
    if (!isStartingWatcher()) sight('watcher', 'a watcher from before its attempt, or outside context.dir');
  } else if (type.endsWith('REQUEST')) jobs.set(id, resource);
  else if (!HARMLESS.test(type)) sight('resource', `Node's ${type}`);
}

/** A child that is still running between steps works out of sight, wherever it was started. */
function hasRunningChild(): boolean {
  for (const child of children) if (child.pid === undefined || !isAlive(child.pid)) children.delete(child);
  return children.size > 0;
}

function isAlive(pid: number): boolean {
  return unseen(() => answersToPid(pid));
}

export function watchEscapes(): void {
  for (const name of ['setTimeout', 'setInterval']) {
    hook(ownTimers, name, (args, real) => {
      settingOwnTimer = true;
      const timer = real(...args);
      settingOwnTimer = false;
      return timer;
    });
  }
  const api = require('node:child_process');
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) observe(api, name, () => sightHidden('child'));
  observe(process, 'dlopen', ([, file]) => sight('addon', `the native addon ${basename(String(file))}`));
  observe(process, 'binding', ([name]) => name === 'fs' && sight('addon', "Node's own binding for fs"));
  observe(process, 'kill', ([pid, signal = 'SIGTERM']) => {
    if (signal !== 0 && pid !== process.pid && isAlive(pid as number)) sight('signal', String(signal));
  });
  observe(process, 'chdir', ([path]) => isBelowScope(path) && sight('way round', 'process.chdir()'));
  observe(require('node:module'), '_resolveFilename', ([path]) => {
    if (isAbsolute(String(path)) && isBelowScope(path)) sight('way round', 'require()');
  });
  for (const name of ['cpuUsage', 'threadCpuUsage', 'resourceUsage']) {
    observe(process, name, () => sight('clock', `process.${name}()`));
  }
  for (const name of ['opendir', 'opendirSync']) observe(fs, name, () => sight('folder order'));
  observe(fs.promises, 'opendir', () => sight('folder order'));
  for (const name of ['loadavg', 'cpus']) observe(os, name, () => sight('reads outside', `os.${name}()`));
  observe(os, 'getPriority', ([pid]) => pid && sight('resource', 'os.getPriority() as a probe'));
  const { createHook }: typeof import('node:async_hooks') = require('node:async_hooks');
  createHook({ init: onResource, after: (id) => void jobs.delete(id) }).enable();
}

/** Something that is no step is under way, such as reading a file elsewhere, and will come back by itself. */
export function isBusyElsewhere(): boolean {
  // One with no callback was synchronous.
  for (const [id, job] of jobs) if (!job.ondone) jobs.delete(id);
  return jobs.size > 0 || process.getActiveResourcesInfo().some((kind) => /^(Immediate|FSReq|CloseReq)/.test(kind));
}

/** Call at each stop. `inStep` says whether a `context.step` is under way. */
export function checkEscapes(inStep: () => boolean): void {
  isInStep = inStep;
  for (const timer of strayTimers) if (timer._destroyed) strayTimers.delete(timer);
  if (strayTimers.size > 0) sight('timer');
  const { moduleLoadList = [] } = process as { moduleLoadList?: string[] };
  for (; modulesChecked < moduleLoadList.length; modulesChecked++) {
    const name = NATIVE_BUILT_INS.exec(moduleLoadList[modulesChecked] ?? '')?.[1];
    if (name) nativeBuiltIns.add(name);
  }
  if (process.listenerCount('exit') + process.listenerCount('beforeExit') > 0 || process.listenerCount('SIGTERM') > 1) {
    sight('exit hook');
  }
  if (process.title !== (title ?? process.title)) sight('title');
  title = process.title;
  if (hasRunningChild()) sightHidden('child');
  for (const name of nativeBuiltIns) sight('addon', `node:${name}`);
}
