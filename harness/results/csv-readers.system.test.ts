// The CSV, as programs that share no code with us read it.
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { run, writeLock } from '../testing/cli.ts';
import { lacks, works } from '../testing/requires.ts';

/** Prints the rows as JSON, and fails on a cell that is not of its column's type. */
const PYTHON = `
import csv, json, re, sys
def kind(column):
    if re.search('_ms$|_rate$|^ci_|_per_', column): return float
    if re.search('_trials$|_writes$|^(procs|trials?|seed|max_leaders|hosts|expected_errors|lost_updates|acquisitions|overtakes)$', column): return int
    if column in 'fault_fired multi_leader damaged error unsupported inconclusive wedged cold partial evicted'.split():
        return {'true': True, 'false': False}.__getitem__
    return str
with open(sys.argv[1], newline='', encoding='utf-8') as file:
    print(json.dumps([{k: kind(k)(v) if v != '' else None for k, v in row.items()} for row in csv.DictReader(file, strict=True)]))
`;

const present = works('python3', '--version') && works('sqlite3', '--version');

describe.skipIf(lacks('python3 and sqlite3', present))('a real run', () => {
  test('loads with the right types in Python and sqlite3, which add its trials up to its summary', async () => {
    const odd = writeLock(`name: '=a,"b" é', async tryAcquire() { throw new Error('one, "two"'); }`);
    const { out, trials, summary } = await run(
      `--exp race,kill,churn --locks o-excl,mkdir,${odd} --trials 2 --procs 3`,
    );

    const python = async (file: string) =>
      JSON.parse((await execa('python3', ['-c', PYTHON, file], { cwd: out })).stdout);
    const rows = await python('trials.csv');
    expect(rows).toHaveLength(18);
    const find = (experiment: string, lock: string) =>
      rows.find((row) => row.experiment === experiment && row.lock === lock);
    expect(find('kill', 'o-excl')).toMatchObject({ procs: 3, wedged: true, fault_fired: true, gap_ms: null });
    expect(find('kill', 'mkdir').gap_ms).toBeGreaterThan(0);
    expect(find('churn', 'mkdir').acquisitions).toBeGreaterThan(0);
    expect(find('race', `'=a,"b" é`).detail).toContain('one, "two"');
    expect(await python('summary.csv')).toContainEqual(
      expect.objectContaining({ lock: 'mkdir', multi_leader_rate: 0, ci_high: 0.841886, partial: false }),
    );

    // NUMERIC keeps as text whatever is not a number.
    const columns = Object.keys(trials[0]);
    const numbers = columns.filter((name) => rows.some((row) => typeof row[name] === 'number'));
    const sqlite = async (query: string) => {
      const table = `create table trials (${columns.map((name) => `"${name}" numeric`).join()})`;
      const load = [table, '.import --csv --skip 1 trials.csv trials'];
      const { stdout, stderr } = await execa('sqlite3', ['-json', ':memory:', ...load, query], { cwd: out });
      expect(stderr).toBe('');
      return JSON.parse(stdout || '[]');
    };
    expect(numbers.length).toBeGreaterThan(15);
    const mistyped = numbers.map((name) => `(typeof("${name}") = 'text' and "${name}" != '')`).join(' or ');
    expect(await sqlite(`select * from trials where ${mistyped}`)).toEqual([]);
    const totals = await sqlite(`select experiment, lock, count(*) as trials, sum(verdict = 'wedged') as wedged,
      max(nullif(gap_ms, '')) as gap from trials group by experiment, variant, lock`);
    expect(totals).toHaveLength(summary.length);
    for (const { experiment, lock, trials: count, wedged_trials, gap_max_ms } of summary) {
      const gap = gap_max_ms === '' ? null : Number(gap_max_ms);
      expect(totals).toContainEqual({ experiment, lock, trials: Number(count), wedged: Number(wedged_trials), gap });
    }
  });
});
