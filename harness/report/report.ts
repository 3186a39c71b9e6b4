// From folders to report.html, report.md and charts/. Nothing is written until all of it has been made.
import type { Block, Figure } from './blocks.ts';
import { formatMarkdown } from './markdown.ts';
import { describePartial } from './methods.ts';
import { formatPage } from './page/page.ts';
import { loadStudy } from './study.ts';
import { slug } from './text.ts';
import { writeFiles } from './write.ts';

export interface ReportOptions {
  out: string;
  /** Histories whose timelines are wanted, by number or path. */
  trials?: readonly string[];
  signal?: AbortSignal;
}

export interface ReportOutcome {
  figures: number;
  warnings: string[];
}

/** Gives each figure a name that is safe for a file, and its own. */
function nameFigures(blocks: readonly Block[]): Figure[] {
  const figures = blocks.flatMap((block) => ('figure' in block ? [block.figure] : []));
  const taken = new Set<string>();
  for (const figure of figures) {
    const base = slug(figure.name);
    figure.name = base;
    for (let copy = 2; taken.has(figure.name); copy++) figure.name = `${base}-${copy}`;
    taken.add(figure.name);
  }
  return figures;
}

export async function writeReport(
  dirs: readonly string[],
  { out, trials = [], signal }: ReportOptions,
): Promise<ReportOutcome> {
  const study = loadStudy(dirs);
  // Vega takes a second to load, which bad input need not wait for.
  const { composeBlocks, titleOf } = await import('./contents.ts');
  const { renderPng } = await import('./charts/render.ts');
  const blocks = await composeBlocks(study, trials);
  const figures = nameFigures(blocks);
  const files = new Map<string, string | Uint8Array>();
  // PNG is drawn on other threads while this one packs the page.
  const drawn = figures.map(async ({ name, svg, sources }) => {
    for (const [extension, text] of Object.entries({ svg, ...sources })) files.set(`charts/${name}.${extension}`, text);
    files.set(`charts/${name}.png`, await renderPng(svg));
  });
  files.set('report.md', formatMarkdown(titleOf(study), blocks));
  files.set('report.html', formatPage(titleOf(study), blocks));
  await Promise.all(drawn);
  signal?.throwIfAborted();
  writeFiles(out, files);
  return { figures: figures.length, warnings: describePartial(study.folders) };
}
