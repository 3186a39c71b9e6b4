import { DEFAULT_EXPERIMENTS, DEFAULT_LOCKS } from '../../jobs/catalogue.ts';
import { loadLock } from '../../worker/load-lock.ts';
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
    const locks = await Promise.all(catalogue.locks.map(({ module }) => loadLock(module)));
    const experiments = await Promise.all(catalogue.experiments.map((entry) => entry.load()));
    console.log(section('Locks (--locks), or the path of a module of your own', locks, DEFAULT_LOCKS));
    console.log(section('Experiments (--exp)', experiments, DEFAULT_EXPERIMENTS));
    console.log('* runs by default');
    return EXIT.ok;
  },
} satisfies Command;
