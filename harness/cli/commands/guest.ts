import { chooseAccelerator, ensureAllImages } from '../../hosts/nfs/accelerator.ts';
import { readKernelPackage } from '../../hosts/nfs/image.ts';
import { GUEST_FLAGS } from '../../hosts/sites.ts';
import { type Command, EXIT, type Invocation } from '../command.ts';

const FLAGS = {
  ...GUEST_FLAGS,
  all: { type: 'boolean', describe: 'Build for every accelerator, and boot nothing' },
} as const;

export default {
  description: 'Builds the NFS guest ahead of its first use, and prints its folder.',
  flags: FLAGS,

  async run({ flags, signal }: Invocation<typeof FLAGS>): Promise<number> {
    const preparation = { notify: console.error, signal };
    if (flags.all) console.log((await ensureAllImages(flags['guest-kernel'], preparation)).join('\n'));
    else {
      const { accelerator, image } = await chooseAccelerator(flags['guest-kernel'], preparation);
      console.error(`The guest runs ${accelerator.manner}. Its kernel is ${readKernelPackage(image)}.`);
      console.log(image);
    }
    return EXIT.ok;
  },
} satisfies Command<typeof FLAGS>;
