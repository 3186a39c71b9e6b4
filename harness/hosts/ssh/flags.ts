// The flags of --ssh. What passes here cannot be read as an option of ssh, or as anything but a word by a shell.
import { accessSync, constants } from 'node:fs';
import { posix, resolve } from 'node:path';
import { causeOf, UsageError } from '../../support/errors.ts';
import { splitList } from '../../support/names.ts';
import { parseInteger } from '../../support/numbers.ts';

export const SSH_FLAGS = {
  ssh: { type: 'string', describe: 'Your own hosts, which share --dir: [user@]host[:port]; a list' },
  'ssh-config': { type: 'string', describe: 'A configuration file for ssh', defaultDescription: "ssh's own" },
  'ssh-node': { type: 'string', describe: 'Where Node is on those hosts', defaultDescription: 'node' },
} as const;

/** They describe a filesystem that lockrace sets up itself. */
const OTHER_SITES_FLAGS = ['fs', 'hosts', 'nfs-version', 'mount-options', 'guest-kernel'] as const;

export type SshFlags = { [Flag in keyof typeof SSH_FLAGS | (typeof OTHER_SITES_FLAGS)[number] | 'dir']?: string };

export interface SshTarget {
  /** As the user typed it. */
  name: string;
  /** ssh's arguments, up to and including the destination. */
  args: string[];
  node: string;
}

export interface SshWishes {
  targets: SshTarget[];
  dir: string;
}

/** Narrow, because a ProxyCommand may hand both names to a shell. */
const DESTINATION = /^(?:(\w[\w.@+-]*)@)?(?:(\w[\w.-]*)|\[([\da-f:.]+)\])(?::(\d+))?$/i;

function parseTarget(name: string, options: string[], node: string): SshTarget {
  const [, user, plain, bracketed, port] = DESTINATION.exec(name) ?? [];
  const host = plain ?? bracketed;
  if (!host) throw new UsageError(`--ssh needs hosts such as alice@a, b:2222 or [::1]; got "${name}"`);
  const login = user === undefined ? [] : ['-l', user];
  const where = port === undefined ? [] : ['-p', String(parseInteger(port, `the port of ${name}`, 1, 65_535))];
  return { name, args: [...options, ...login, ...where, '--', host], node };
}

function configOptions(file: string | undefined): string[] {
  if (file === undefined) return [];
  try {
    accessSync(file, constants.R_OK);
  } catch (error) {
    throw new UsageError(`cannot read --ssh-config ${file}: ${causeOf(error)}`);
  }
  return ['-F', resolve(file)];
}

export function wantsSsh(flags: SshFlags): boolean {
  return Object.keys(SSH_FLAGS).some((flag) => flags[flag as keyof SshFlags] !== undefined);
}

export function parseSshFlags(flags: SshFlags): SshWishes {
  const { ssh, dir, 'ssh-node': node = 'node' } = flags;
  if (ssh === undefined) throw new UsageError('--ssh-config and --ssh-node need --ssh');
  for (const flag of OTHER_SITES_FLAGS) {
    if (flags[flag] !== undefined)
      throw new UsageError(`--ssh names the hosts and --dir their filesystem, so leave out --${flag}`);
  }
  if (dir === undefined || !posix.isAbsolute(dir)) {
    throw new UsageError('--ssh needs --dir with the absolute path of a folder that the hosts share');
  }
  // Shells disagree on how to quote these.
  if (/^-|['\\!=\p{Cc}]/u.test(node)) {
    throw new UsageError(`--ssh-node cannot start with - or hold ' \\ ! = or a control character; got "${node}"`);
  }
  const options = configOptions(flags['ssh-config']);
  return { dir, targets: splitList(ssh, '--ssh').map((name) => parseTarget(name, options, node)) };
}
