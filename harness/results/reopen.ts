import { UsageError } from '../support/errors.ts';
import { RunFolder } from './folder.ts';
import { readManifest, readTrials } from './read-folder.ts';
import { TrialLog } from './trial-log.ts';
import { TrialStore } from './trial-store.ts';

/** Becomes a folder's one writer, and takes stock of its trials. Nothing changes in it until `startWriting`. */
export function reopenStore(dir: string): TrialStore {
  const log = new TrialLog(dir);
  try {
    if (!log.isExclusive) {
      throw new UsageError(`cannot lock ${log.path} against a second writer: copy the folder to a local disk`);
    }
    const store = new TrialStore(RunFolder.reopen(dir, readManifest(dir)), log);
    for (const { row } of readTrials(dir, store.folder.manifest)) {
      if (row.trial !== store.countIn(row) + 1) throw new UsageError(`${row.history} in ${dir} is not of this run`);
      store.restore(row);
    }
    log.findMissing();
    return store;
  } catch (error) {
    log.close();
    throw error;
  }
}
