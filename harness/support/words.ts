/**
 * What a terminal would obey or XML cannot hold, and the marks that reverse the text around them. As ranges, since
 * naming Cc, Cs and Bidi_Control would have each worker load Unicode's tables.
 */
export const UNPRINTABLE =
  /[^ -~\u00A0-\u061B\u061D-\u200D\u2010-\u2027\u202F-\u2065\u206A-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]+/gu;

export function formatNumber(value: number): string {
  return value.toLocaleString('en-US');
}

export function countOf(count: number, one: string, many = `${one}s`): string {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}
