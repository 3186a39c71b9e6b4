// The obvious reading of "if the owner is dead, atomically replace the lock": mkdir, an owner file, and a rename to
// recover. The articles on the host-identity lock give no code, so this reading is ours and not their author's.
//
// Flaws: rename is atomic but compares nothing, so two recoverers read one dead owner and the second displaces the
// first. A crash between mkdir and the owner's write, or inside release, leaves a lock with no owner to find dead.
import { mkdir, readFile, rename, rmdir, unlink, writeFile } from 'node:fs/promises';
import type { Context, Hold, Lock } from './support/contract.ts';
import { ignoring } from './support/errors.ts';
import { beginAcquisition, endAcquisition, isOver } from './support/identity.ts';

async function claim({ path, host }: Context, name: string): Promise<boolean> {
  const create = (): Promise<true | undefined> => mkdir(path).then(() => true, ignoring('EEXIST'));
  if (!(await create())) {
    const owner = await readFile(`${path}/owner`, 'utf8').catch(ignoring('ENOENT'));
    if (!owner || !isOver(owner, host)) return false;
    await rename(path, `${path}.${name}`).catch(ignoring('ENOENT'));
    if (!(await create())) return false;
  }
  return (await writeFile(`${path}/owner`, name).then(() => true, ignoring('ENOENT'))) ?? false;
}

export default {
  name: 'mkdir-naive',
  description: "A directory with an owner file. A dead owner's directory is renamed away.",

  async tryAcquire(context: Context): Promise<Hold | null> {
    const name = beginAcquisition(context.host);
    let holds = false;
    try {
      holds = await claim(context, name);
    } finally {
      if (!holds) endAcquisition(name);
    }
    if (!holds) return null;
    return {
      async release(): Promise<void> {
        endAcquisition(name);
        await unlink(`${context.path}/owner`).catch(ignoring('ENOENT'));
        await rmdir(context.path).catch(ignoring('ENOENT', 'ENOTEMPTY'));
      },
    };
  },
} satisfies Lock;
