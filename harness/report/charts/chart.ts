// What the charts have in common. Users' text goes in data, titles and domains, never in an expression.
import type { TopLevelSpec } from 'vega-lite';
import { MARGIN, WIDTH } from '../drawings/svg.ts';
import { COLOUR, SERIES_COLOURS } from '../palette.ts';
import { FONT, wrap } from '../text.ts';

export type Datum = Record<string, string | number | boolean | undefined>;
export type Spec = Record<string, unknown>;

export interface Chart {
  name: string;
  title: string;
  /** What is shown, and of how many trials. */
  subtitle: string;
  data: Datum[];
  /** Vega-Lite, without the title, the data and the look. */
  spec: Spec;
}

const LABELS = { labelFontSize: 12, labelColor: COLOUR.ink, titleFontSize: 12, titleColor: COLOUR.muted };

const CONFIG = {
  font: FONT,
  // A label on every dot would double the file. The data is beside it as CSV.
  aria: false,
  background: COLOUR.paper,
  padding: MARGIN,
  view: { stroke: null },
  title: { anchor: 'start', frame: 'bounds', fontSize: 15, color: COLOUR.ink, offset: 14, lineHeight: 19 },
  axis: { ...LABELS, titleFontWeight: 'normal', titlePadding: 8, gridColor: COLOUR.rule, domain: false, ticks: false },
  axisX: { labelPadding: 6, labelFlush: false, labelFontSize: 11 },
  axisY: { labelPadding: 10, labelLimit: 210 },
  legend: { ...LABELS, titleFontWeight: 'normal', orient: 'top', offset: 10, labelLimit: 260, symbolOpacity: 1 },
  header: { ...LABELS, labelFontWeight: 'bold', labelLimit: 190 },
  text: { fontSize: 11, color: COLOUR.ink },
  range: { category: SERIES_COLOURS },
};

export const SHAPES = ['circle', 'square', 'diamond', 'triangle-up', 'cross', 'triangle-down'];

/** For a single view, which can be made exactly as wide as the column of a post. */
export const FULL_WIDTH = { width: WIDTH, autosize: { type: 'fit-x', contains: 'padding' } };

/** Colour, with a legend if there is more than one series. */
export function colourBy(field: string, domain: readonly string[]): Spec {
  const legend = domain.length > 1 ? { title: null, columns: domain.join('').length > 60 ? 2 : 0 } : null;
  return { field, type: 'nominal', scale: { domain }, legend };
}

/** A column of text to the right of the plot. */
export function marginText(field: string): Spec {
  return { mark: { type: 'text', align: 'left', x: 'width', dx: 12 }, encoding: { text: { field } } };
}

export function toSpec({ title, subtitle, data, spec }: Chart): TopLevelSpec {
  const room = WIDTH - 2 * MARGIN - 10;
  const look = { subtitleFontSize: 12, subtitleColor: COLOUR.muted, subtitlePadding: 6, subtitleLineHeight: 16 };
  return {
    $schema: 'https://vega.github.io/schema/vega-lite/v6.json',
    title: { text: wrap(title, room, 17), subtitle: wrap(subtitle, room, 12), ...look },
    ...spec,
    config: CONFIG,
    data: { values: data },
  } as unknown as TopLevelSpec;
}
