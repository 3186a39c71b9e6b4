import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { run } from '../testing/cli.ts';
import { formatCsv } from './csv.ts';
import { readManifest, readTrials } from './read-folder.ts';
import { TRIAL_COLUMNS } from './trial-row.ts';

test('judging a folder again gives its trials.csv, and what is wrong with one is named', async () => {
  const { out, trials } = await run('--exp race,kill --locks o-excl,lease --trials 2 --procs 3');
  const rows = () => [...readTrials(out)].map(({ row }) => row);
  const saved = readFileSync(join(out, 'trials.csv'), 'utf8');
  expect(formatCsv(rows(), TRIAL_COLUMNS)).toBe(saved);

  const manifest = join(out, 'manifest.json');
  const history = join(out, trials[2].history);
  const edit = (file: string, change: (text: string) => string, check: () => void) => {
    const text = readFileSync(file, 'utf8');
    writeFileSync(file, change(text));
    check();
    writeFileSync(file, text);
  };
  const refused = (file: string, why: string) => () => expect(rows).toThrow(`${file} ${why}`);
  const fromWindows = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  for (const file of [manifest, history]) {
    edit(file, fromWindows, () => expect(formatCsv(rows(), TRIAL_COLUMNS)).toBe(saved));
  }
  edit(manifest, (text) => text.replace('"formatVersion": 1', '"formatVersion": 9'), refused(manifest, 'has format 9'));
  edit(manifest, (text) => text.replace('"locks"', '"looks"'), refused(manifest, 'is damaged: locks'));
  edit(manifest, (text) => text.slice(0, 50), refused(manifest, 'is cut short'));
  edit(manifest, () => 'null', refused(manifest, 'is not a lockrace manifest'));
  edit(history, (text) => text.replace('"leaseMs"', '"lease"'), refused(history, 'is damaged at line 1: leaseMs'));
  truncateSync(history, 500);
  refused(history, 'is cut short')();
  rmSync(history);
  refused(dirname(history), 'holds 7 of the 8 histories')();
  expect(() => readManifest(dirname(out))).toThrow(`did you mean ${out}?`);
  expect(() => readManifest(manifest)).toThrow('is a file');
});
