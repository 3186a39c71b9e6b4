// Copies what is worth committing out of a report and its runs, with nothing in it that points to this machine.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { readIdentity } from '../../hosts/machine.ts';
import { packageRoot } from '../../support/package.ts';

function literal(text: string): string {
  return text.replace(/[^\w/-]/g, '\\$&');
}

/** The stand-ins need no escaping in CSV, JSON, SVG or Markdown. */
function makeScrubber(): (text: string) => string {
  const { machineId, bootId } = readIdentity();
  const folder = (path: string): string => `(?<![\\w/.-])${literal(path)}`;
  const rules: [pattern: string, standIn: string][] = [
    [`${folder(packageRoot)}(?![\\w-])`, '.'],
    [`${folder(tmpdir())}/[\\w.-]+`, 'TMP'],
    [`${folder(homedir())}(?=/)`, 'HOME'],
    // Mount options name the folders of an overlay.
    ['(?<==)/[\\w/.:-]+', 'PATH'],
    [[machineId, bootId, bootId.replaceAll('-', '')].map(literal).join('|'), 'ID'],
  ];
  // A name of letters alone, such as "node" or "local", is likelier to be met as a word.
  if (/[^a-z]/i.test(hostname())) rules.push([`\\b${literal(hostname())}\\b`, 'HOST']);
  return (text: string): string =>
    rules.reduce((result, [pattern, standIn]) => result.replace(new RegExp(pattern, 'g'), standIn), text);
}

/** Replaces `target` as a whole. Histories, the page and PNG are left out for their size. */
export function publish(report: string, runs: readonly string[], target: string): void {
  const list = (from: string, to: string, wanted: RegExp): [from: string, to: string][] =>
    readdirSync(from)
      .filter((name) => wanted.test(name))
      .map((name) => [join(from, name), join(to, name)]);
  const files = [
    ...list(report, '', /^report\.md$/),
    ...list(join(report, 'charts'), 'charts', /\.(svg|csv|vl\.json|mmd)$/),
    ...runs.flatMap((run) => [
      ...list(run, basename(run), /^manifest\.json$|\.csv$/),
      // The runs behind the claims.
      ...readdirSync(run)
        .filter((name) => existsSync(join(run, name, 'manifest.json')))
        .flatMap((name) => list(join(run, name), join(basename(run), name), /^(manifest\.json|summary\.csv)$/)),
    ]),
  ];
  const scrub = makeScrubber();
  const [staging, old] = [`${target}.new`, `${target}.old`];
  for (const leftover of [staging, old]) rmSync(leftover, { recursive: true, force: true });
  for (const [from, to] of files) {
    mkdirSync(dirname(join(staging, to)), { recursive: true });
    writeFileSync(join(staging, to), scrub(readFileSync(from, 'utf8')));
  }
  if (existsSync(target)) renameSync(target, old);
  renameSync(staging, target);
  rmSync(old, { recursive: true, force: true });
}
