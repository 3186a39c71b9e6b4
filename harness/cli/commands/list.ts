import { DEFAULT_EXPERIMENTS, DEFAULT_LOCKS } from '../../jobs/catalogue.ts';
import { resolveLocks } from '../../loading/resolve-locks.ts';
import { type Command, EXIT, type Invocation } from '../command.ts';
import { formatGlossary } from '../table.ts';

function section(title: string, items: readonly { name: string; description?: string }[], defaults: string[]): string {
  const mark = (name: string): string => (defaults.includes(name) ? `${name} *` : name);
  return `${title}\n${formatGlossary(items.map(({ name, description = '' }) => [mark(name), description]))}\n`;
}

export default {
  description: 'Describes the locks and experiments.',
  flags: {},

  async run({ catalogue }: Invocation<Record<never, never>>): Promise<number> {
    const locks = (await resolveLocks('all', catalogue.locks, {})).map(({ info }) => info);
    const experiments = await Promise.all(catalogue.experiments.map((entry) => entry.load()));
    console.log(
      section('Locks (--locks), or the path of a module of your own, or cmd:PROGRAM ARGS', locks, DEFAULT_LOCKS),
    );
    console.log(section('Experiments (--exp), or the path of one of your own', experiments, DEFAULT_EXPERIMENTS));
    console.log('* runs by default');
    return EXIT.ok;
  },
} satisfies Command;
