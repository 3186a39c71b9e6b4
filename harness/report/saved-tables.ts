// The tables that are shown as they were saved: a folder's claims and searches.
import { parse } from 'csv-parse/sync';
import { readSaved } from '../results/histories.ts';
import { messageOf, UsageError } from '../support/errors.ts';

export const CLAIM_COLUMNS = ['article', 'claim', 'article_figure', 'our_figure', 'verdict', 'method'] as const;
export type Claim = Record<(typeof CLAIM_COLUMNS)[number], string>;

/** Takes off the apostrophe that keeps a spreadsheet from running a cell. */
function unguard(cell: string): string {
  return cell.replace(/^'(?=[=+@\t\r-])/, '');
}

export function readTable<Column extends string>(file: string, columns: readonly Column[]): Record<Column, string>[] {
  const text = readSaved(file);
  let lines: string[][];
  try {
    lines = parse(text, { skip_empty_lines: true, record_delimiter: ['\r\n', '\n', '\r'] });
  } catch (error) {
    throw new UsageError(`${file} is cut short or damaged: ${messageOf(error)}`);
  }
  const [head = [], ...rows] = lines;
  const missing = columns.find((column) => !head.includes(column));
  if (missing) throw new UsageError(`${file} is damaged: it has no column "${missing}"`);
  const toEntries = (row: string[]): string[][] =>
    columns.map((name) => [name, unguard(row[head.indexOf(name)] ?? '')]);
  return rows.map((row) => Object.fromEntries(toEntries(row)));
}
