import { chooseAccelerator } from '../../hosts/nfs/accelerator.ts';
import { readKernelPackage } from '../../hosts/nfs/image.ts';
import { GUEST_FLAGS } from '../../hosts/sites.ts';
import { type Command, EXIT, type Invocation } from '../command.ts';

export default {
  description: 'Builds the NFS guest ahead of its first use, and prints its folder.',
  flags: GUEST_FLAGS,

  async run({ flags, signal }: Invocation<typeof GUEST_FLAGS>): Promise<number> {
    const { accelerator, image } = await chooseAccelerator(flags['guest-kernel'], { notify: console.error, signal });
    console.error(`The guest runs ${accelerator.manner}. Its kernel is ${readKernelPackage(image)}.`);
    console.log(image);
    return EXIT.ok;
  },
} satisfies Command<typeof GUEST_FLAGS>;
