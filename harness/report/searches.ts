// The searches of `lockrace explore`: their table, and a diagram of each trace.
import { basename } from 'node:path';
import { quoteCommand } from '../support/shell.ts';
import type { Block } from './blocks.ts';
import { drawSequence, formatMermaid, TRACE_FINDINGS } from './drawings/sequence.ts';
import { type Search, SHOWN } from './saved-searches.ts';

const KEY = `A search chooses the order of the processes' calls. "exhausted" means that no schedule within its bounds
failed. "budget" means that time ran out first, which is not a pass.`.replace('\n', ' ');

function describeTrace({ trace: path, found: trace }: Search): Block[] {
  if (!trace) return [];
  const title = `${trace.lock.name}: a schedule that ends in ${TRACE_FINDINGS[trace.verdict]}`;
  const mermaid = formatMermaid(trace);
  const name = `sequence-${basename(path, '.json')}`;
  return [
    { type: 'figure', figure: { name, title, svg: drawSequence(trace, title), sources: { mmd: mermaid } } },
    { type: 'code', language: 'mermaid', text: mermaid, folded: 'As Mermaid text' },
    { type: 'paragraph', text: "In the search's folder, this replays it:" },
    { type: 'code', language: 'sh', text: quoteCommand(['lockrace', 'replay', path]) },
  ];
}

export function describeSearches(searches: readonly Search[]): Block[] {
  if (searches.length === 0) return [];
  const rows = searches.map((search) => SHOWN.map((column) => search[column]));
  return [
    { type: 'paragraph', text: KEY },
    { type: 'table', head: [...SHOWN], rows, verdictColumn: SHOWN.indexOf('verdict') },
    ...searches.flatMap(describeTrace),
  ];
}
