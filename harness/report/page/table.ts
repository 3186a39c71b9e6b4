import type { Table } from '../blocks.ts';
import { type Markup, markup } from '../markup.ts';

/** The verdicts of claims and searches, by the trial's verdict whose colour they borrow. */
const LOOKS = new Map([
  ['refuted', 'multi-leader'],
  ['reproduced', 'ok'],
  ['exhausted', 'ok'],
  ['budget', 'inconclusive'],
  ['not-tested', 'unsupported'],
]);

/** On a phone each row becomes a card, so every cell carries its column's name. */
export function formatTable({ head, rows, verdictColumn }: Table): Markup {
  const formatCell = (text: string, column: number): Markup => {
    const content =
      column === verdictColumn ? markup`<b class="tag" data-is="${LOOKS.get(text) ?? text}">${text}</b>` : text;
    return markup`<td data-label="${head[column]}">${content}</td>`;
  };
  const body = rows.map((cells) => markup`<tr>${cells.map(formatCell)}</tr>`);
  const names = head.map((name) => markup`<th scope="col">${name}</th>`);
  return markup`<div class="scroll"><table class="plain"><thead><tr>${names}</tr></thead><tbody>${body}</tbody></table></div>`;
}
