// A Blob of a file opens and reads it in C++, so each use is one compound step.
import type { Api, Fn } from './drive.ts';
import { describeCall, runStep } from './steps.ts';
import { stepAsync, type Wrapper } from './wrap.ts';

function watchBlob(blob: Api, path: unknown): Api {
  for (const method of ['arrayBuffer', 'bytes', 'text', 'stream', 'slice']) {
    const original = blob[method];
    if (!original) continue;
    const value: Fn = (...args) => {
      const action = (): unknown => original.apply(blob, args);
      if (method === 'slice') return watchBlob(action() as Api, path);
      const call = describeCall('readBlob', [path]);
      if (!call) return action();
      return method === 'stream' ? runStep(call, action) : stepAsync(call, action);
    };
    Object.defineProperty(blob, method, { value, writable: true, configurable: true });
  }
  return blob;
}

/** Compound as well, since the Blob can be read in ways that we do not see. */
export const wrapOpenAsBlob: Wrapper = (name, original) =>
  function (...args: unknown[]): unknown {
    const call = describeCall(name, args);
    if (!call) return original.apply(this, args);
    const blob = runStep(call, () => original.apply(this, args)) as Promise<Api>;
    return blob.then((one) => watchBlob(one, call.path));
  };
