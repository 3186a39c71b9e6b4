// The searches of `lockrace explore`: their table, and a diagram of each trace.
import { basename } from 'node:path';
import type { Trace } from '../explore/trace.ts';
import { quoteCommand } from '../support/shell.ts';
import { countOf } from '../support/words.ts';
import type { Block } from './blocks.ts';
import { sayCaveats } from './caveats.ts';
import { describeSequence } from './drawings/sequence.ts';
import { describeCast, TRACE_FINDINGS } from './drawings/sequence-rows.ts';
import type { Search } from './saved-searches.ts';
import { listWords } from './text.ts';

const KEY = `A search chooses the order of the processes' calls. "exhausted" means that no schedule within its bounds
failed, on the assumptions below. "budget" and "unsupported" mean that not all were covered, and are no pass. A finding's
own schedule, which is drawn below, is cut down to what it needs. Where a schedule has a holder that was killed
beforehand, or a newcomer, the bounds count neither.`.replaceAll('\n', ' ');

/** Counted as the bounds are: the dead holder's kill and the wait after it are no crash and no pause. */
function describeSchedule({ contenders, steps }: Trace): string {
  const count = (role: string): number => contenders.filter((one) => one.role === role).length;
  const isOwn = (who: number): boolean => contenders[who]?.role !== 'dead-holder';
  const start = steps.findIndex((step) => 'who' in step && isOwn(step.who));
  const later = steps.slice(Math.max(0, start));
  const [crashes = 0, pauses = 0] = ['kill', 'pause'].map((type) => later.filter((step) => step.type === type).length);
  return listWords([
    ...(count('dead-holder') > 0 ? ['a holder killed beforehand'] : []),
    ...(count('contender') > 0 ? [countOf(count('contender'), 'process', 'processes')] : []),
    ...(crashes > 0 ? [countOf(crashes, 'crash', 'crashes')] : []),
    ...(pauses > 0 ? [countOf(pauses, 'pause')] : []),
    ...(count('newcomer') > 0 ? [countOf(count('newcomer'), 'newcomer')] : []),
  ]);
}

function describeBounds({ procs, crashes, pauses }: Search): string {
  const counts = [countOf(Number(procs), 'process', 'processes'), countOf(Number(crashes), 'crash', 'crashes')];
  return `up to ${listWords([...counts, countOf(Number(pauses), 'pause')])}`;
}

/** What each search without a finding covered and assumed, or why it fell short. */
function listEndings(searches: readonly Search[]): Block[] {
  const items = searches
    .filter(({ found, detail }) => !found && detail)
    .map((search) => {
      const { lock, fs, verdict, detail } = search;
      return { lead: `${lock} on ${fs}, ${verdict}`, text: `${detail.replace(/\.$/, '')}.` };
    });
  return items.length > 0 ? [{ type: 'list', items }] : [];
}

function describeTrace(search: Search): Block[] {
  const { lock, trace: path, found: trace } = search;
  if (!trace) return [];
  const heading = {
    name: `sequence-${basename(path, '.json')}`,
    title: `${lock}: a schedule that ends in ${TRACE_FINDINGS[trace.verdict]}`,
    subtitle: `On ${trace.fs}: ${trace.detail.replace(/\.$/, '')}. ${describeCast(trace)} ${sayCaveats([search])}`,
  };
  return [
    ...describeSequence(trace, trace.verdict, heading),
    { type: 'paragraph', text: "In the search's folder, this replays it:" },
    { type: 'code', language: 'sh', text: quoteCommand(['npx', 'lockrace', 'replay', path]) },
  ];
}

export function describeSearches(searches: readonly Search[]): Block[] {
  if (searches.length === 0) return [];
  const head = ['lock', 'fs', 'verdict', "the finding's schedule", 'bounds of the search', 'schedules', 'seconds'];
  const rows = searches.map((search) => {
    const { lock, fs, verdict, found, schedules, seconds } = search;
    return [lock, fs, verdict, found ? describeSchedule(found) : '', describeBounds(search), schedules, seconds];
  });
  return [
    { type: 'paragraph', text: KEY },
    { type: 'table', head, rows, verdictColumn: 2 },
    ...listEndings(searches),
    ...searches.flatMap(describeTrace),
  ];
}
