// Saves each trial as it finishes: its history, then the verdict drawn from that history.
import { join } from 'node:path';
import type { History, TrialHeader } from '../history/events.ts';
import { formatHistory } from '../history/file.ts';
import { judge } from '../judge/judge.ts';
import { CsvLog, formatCsv } from './csv.ts';
import type { RunFolder } from './folder.ts';
import { SUMMARY_COLUMNS, toSummaryRow } from './summary-row.ts';
import { CELL_KEY, Tallies, VARIANT_KEY } from './tally.ts';
import { TRADEOFF_COLUMNS, Tradeoff } from './tradeoff.ts';
import { TRIAL_COLUMNS, type TrialRow, toTrialRow } from './trial-row.ts';

function historyPath(number: number, { experiment, lock }: TrialHeader): string {
  const slug = `${experiment}-${lock}`.replace(/[^\w-]+/g, '_').slice(0, 60);
  return `histories/${String(number).padStart(6, '0')}-${slug}.jsonl`;
}

export class TrialStore {
  readonly cells = new Tallies(CELL_KEY);
  readonly variants = new Tallies(VARIANT_KEY);
  private readonly folder: RunFolder;
  private readonly log: CsvLog<TrialRow>;
  private readonly tradeoff = new Tradeoff();
  private count = 0;

  constructor(folder: RunFolder) {
    this.folder = folder;
    this.log = folder.saving(() => new CsvLog(join(folder.path, 'trials.csv'), TRIAL_COLUMNS));
    this.saveSummary(true);
  }

  add(history: History): TrialRow {
    const path = historyPath(this.count + 1, history.header);
    this.folder.write(path, formatHistory(history));
    const row = toTrialRow(history.header, judge(history), path);
    this.folder.saving(() => this.log.append(row));
    this.folder.manifest.finishedTrials = ++this.count;
    this.cells.add(row);
    this.variants.add(row);
    this.tradeoff.add(row);
    return row;
  }

  saveSummary(partial: boolean): void {
    const rows = this.variants.list().map((tally) => toSummaryRow(tally, partial));
    this.folder.write('summary.csv', formatCsv(rows, SUMMARY_COLUMNS));
    const tradeoff = this.tradeoff.rows();
    if (tradeoff.length > 0) this.folder.write('tradeoff.csv', formatCsv(tradeoff, TRADEOFF_COLUMNS));
  }

  finish(stoppedBy: string | undefined): void {
    this.log.close();
    this.folder.finish(stoppedBy, () => this.saveSummary(stoppedBy !== undefined));
  }
}
