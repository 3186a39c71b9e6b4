import Table from 'cli-table3';

function render(rows: readonly (readonly string[])[]): string {
  // Without the empty styles, cli-table3 colours its output even in a pipe.
  const table = new Table({ head: [...(rows[0] ?? [])], style: { head: [], border: [] } });
  table.push(...rows.slice(1).map((row) => [...row]));
  return table.toString();
}

/** The first row is the heading. Columns that do not fit the terminal continue below, beside the first column again. */
export function formatTable(rows: readonly (readonly string[])[]): string {
  const limit = process.stdout.columns || 120;
  const count = rows[0]?.length ?? 0;
  const slice = (from: number, to: number): string => render(rows.map((row) => [row[0] ?? '', ...row.slice(from, to)]));
  const parts: string[] = [];
  for (let from = 1; from < count; ) {
    let to = from + 1;
    while (to < count && slice(from, to + 1).indexOf('\n') <= limit) to++;
    parts.push(slice(from, to));
    from = to;
  }
  return parts.join('\n');
}

/** Names in one column, and what they mean beside them. */
export function formatGlossary(entries: readonly (readonly [string, string])[]): string {
  const width = Math.max(...entries.map(([name]) => name.length));
  return entries.map(([name, meaning]) => `  ${name.padEnd(width)}  ${meaning}`).join('\n');
}
