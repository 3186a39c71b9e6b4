import { stringify } from 'csv-stringify/sync';

/** Undefined is an empty cell. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function formatCsv<Row extends object>(
  rows: readonly Row[],
  columns: readonly (keyof Row & string)[],
  header = true,
): string {
  return stringify([...rows], { columns: [...columns], header, escape_formulas: true, cast: { boolean: String } });
}
