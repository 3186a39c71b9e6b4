import { quoteCommand } from '../support/shell.ts';

/** As it must be typed where this run was started: a checkout has no `lockrace` on its path. */
export function reportCommand(folder: string): string {
  const { npm_lifecycle_event: script, npm_command: npm } = process.env;
  const program = script === 'exp' ? ['npm', 'run', 'exp', '--'] : npm === 'exec' ? ['npx', 'lockrace'] : ['lockrace'];
  return quoteCommand([...program, 'report', folder.startsWith('-') ? `./${folder}` : folder]);
}
