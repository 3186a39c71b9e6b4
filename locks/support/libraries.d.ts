// As much of each library as its adapter calls.

declare module 'proper-lockfile' {
  interface Options {
    stale: number;
    update: number;
    realpath: boolean;
    onCompromised(error: Error): void;
  }
  export function lock(path: string, options: Options): Promise<() => Promise<void>>;
}

declare module 'lockfile' {
  const lockfile: {
    lock(path: string, options: { stale: number }, done: (error?: Error) => void): void;
    lockSync(path: string, options: { stale: number }): void;
    unlockSync(path: string): void;
  };
  export default lockfile;
}
