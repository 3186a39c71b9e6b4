// From a chart to SVG, and from any SVG to PNG.
import { createRequire } from 'node:module';
import { renderAsync } from '@resvg/resvg-js';
import * as vega from 'vega';
import { compile } from 'vega-lite';
import { formatCsv } from '../../results/csv.ts';
import type { Figure } from '../blocks.ts';
import { printable } from '../markup.ts';
import { textWidth } from '../text.ts';
import { type Chart, toSpec } from './chart.ts';

interface TextItem {
  fontSize?: number;
  fontWeight?: string;
  limit?: number;
}

// Without a canvas Vega takes every letter to be 0.8 em wide, which leaves a third of each margin empty.
const { textMetrics } = vega as unknown as { textMetrics: { width(item: TextItem, text: unknown): number } };
textMetrics.width = ({ fontSize = 11, fontWeight, limit }: TextItem, text: unknown): number => {
  const width = textWidth(String(text ?? ''), fontSize * (fontWeight === 'bold' ? 1.12 : 1));
  return limit ? Math.min(width, limit) : width;
};

export async function renderChart(chart: Chart): Promise<Figure> {
  const json = JSON.stringify(toSpec(chart), (_, value) => (typeof value === 'string' ? printable(value) : value));
  const view = new vega.View(vega.parse(compile(JSON.parse(json)).spec), {
    renderer: 'none',
  });
  const svg = await view.toSVG().finally(() => view.finalize());
  const columns = [...new Set(chart.data.flatMap(Object.keys))];
  const sources = { csv: formatCsv(chart.data, columns), 'vl.json': `${json}\n` };
  return { name: chart.name, title: chart.title, svg, sources };
}

const FONT_FILES = ['DejaVuSans', 'DejaVuSans-Bold'].map((name) =>
  createRequire(import.meta.url).resolve(`dejavu-fonts-ttf/ttf/${name}.ttf`),
);

/** At twice the size, for sharp screens. It brings its own font: with none, resvg silently drops all text. */
export async function renderPng(svg: string): Promise<Uint8Array> {
  const font = { loadSystemFonts: false, fontFiles: FONT_FILES, defaultFontFamily: 'DejaVu Sans' };
  return (await renderAsync(svg, { font, fitTo: { mode: 'zoom', value: 2 }, logLevel: 'off' })).asPng();
}
