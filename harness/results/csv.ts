import { closeSync, ftruncateSync, openSync, writeFileSync } from 'node:fs';
import { stringify } from 'csv-stringify/sync';

/** Undefined is an empty cell. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function formatCsv<Row extends object>(
  rows: readonly Row[],
  columns: readonly (keyof Row & string)[],
  header = true,
): string {
  return stringify([...rows], { columns: [...columns], header, escape_formulas: true, cast: { boolean: String } });
}

/** A CSV file that holds only whole rows at any moment, even when the disk fills. */
export class CsvLog<Row extends object> {
  private readonly columns: readonly (keyof Row & string)[];
  private readonly fd: number;
  private size = 0;

  constructor(path: string, columns: readonly (keyof Row & string)[]) {
    this.columns = columns;
    this.fd = openSync(path, 'ax');
    this.write(formatCsv([], columns));
  }

  append(row: Row): void {
    this.write(formatCsv([row], this.columns, false));
  }

  close(): void {
    closeSync(this.fd);
  }

  private write(text: string): void {
    try {
      writeFileSync(this.fd, text);
    } catch (error) {
      ftruncateSync(this.fd, this.size);
      throw error;
    }
    this.size += Buffer.byteLength(text);
  }
}
