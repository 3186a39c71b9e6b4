// An experiment to start from: the leader is killed, and then so is its successor.
//
//     npx lockrace --exp ./double-crash.mjs --locks mkdir,lease --procs 5

/** @type {import('lockrace').Experiment} */
export default {
  name: 'double-crash',
  description: 'The leader gets kill -9, and then so does its successor.',
  unsupported: ({ procs }) => (procs < 3 ? 'it needs --procs 3 or more' : undefined),

  // One trial. It only acts: the verdict comes from the history of what the contenders did.
  async run(trial) {
    const [leader, ...watchers] = await trial.start(trial.procs);
    await trial.lead(leader);
    await trial.watch(watchers);
    await trial.kill(leader);
    if (!(await trial.awaitSuccessor(watchers))) return;

    const successor = watchers.find((watcher) => watcher.hasHeld);
    await trial.kill(successor);
    await trial.awaitSuccessor(watchers.filter((watcher) => watcher !== successor));
  },
};
