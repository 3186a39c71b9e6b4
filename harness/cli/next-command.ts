import { quoteCommand } from '../support/shell.ts';

/** A command on a run's folder, as it must be typed where this run was started: a checkout has no `lockrace` on its path. */
export function nextCommand(name: 'report' | 'resume', folder: string): string {
  const { npm_lifecycle_event: script, npm_command: npm } = process.env;
  const program = script === 'exp' ? ['npm', 'run', 'exp', '--'] : npm === 'exec' ? ['npx', 'lockrace'] : ['lockrace'];
  return quoteCommand([...program, name, folder.startsWith('-') ? `./${folder}` : folder]);
}
