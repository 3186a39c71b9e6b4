import { checkPrerequisites, ensureImage } from '../../hosts/nfs/image.ts';
import { type Command, EXIT, type Invocation } from '../command.ts';

const FLAGS = {} as const;

export default {
  description: 'Builds the NFS guest ahead of its first use, and prints its folder.',
  flags: FLAGS,

  async run({ signal }: Invocation<typeof FLAGS>): Promise<number> {
    checkPrerequisites();
    console.log(await ensureImage({ notify: console.error, signal }));
    return EXIT.ok;
  },
} satisfies Command<typeof FLAGS>;
