import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatHistory } from '../history/file.ts';
import { parseHistory } from '../history/parse.ts';
import { historyOf } from '../testing/histories.ts';
import { judge } from './judge.ts';

const acquired = (who, t, since = t) => ({ type: 'acquired', who, t, since });
const releasing = (who, t) => ({ type: 'releasing', who, t });
const kill = (who, t) => ({ type: 'fault', kind: 'kill', label: 'kill -9', who, t, onHolder: true, startsGap: true });
const exit = (who, t, signal = 'SIGKILL') => ({ type: 'exit', who, t, signal });
const gaveUp = (who, t) => [
  { type: 'deadline', t },
  { type: 'refused', who, t },
  { type: 'gave-up', t },
];
const verdictOf = (events, header?) => judge(historyOf(events, header)).verdict;
const LEASE = { expires: true };
const SEEDED = { seed: 1, numRuns: 500 };

const delay = fc.nat(400);
const turn = fc.record({
  ending: fc.constantFrom('release', 'kill', 'crash', 'stop'),
  ...Object.fromEntries(['call', 'report', 'work', 'act', 'notice', 'idle'].map((name) => [name, delay])),
  renewals: fc.array(fc.tuple(delay, delay), { maxLength: 3 }),
});

/** A correct lock: true holds follow one another, and every reading is late or early in the way a real one can be. */
function correctHistory(turns, expires) {
  let free = 0;
  return turns.flatMap(({ ending, call, report, work, act, notice, idle, renewals }, who) => {
    const granted = free + idle;
    let t = granted + report;
    let deadline = expires ? granted + 300 : Number.POSITIVE_INFINITY;
    const events: object[] = [acquired(who, t, granted - call)];
    for (const [before, after] of expires ? renewals : []) {
      if (t + before >= deadline) break;
      deadline = t + before + 300;
      events.push({ type: 'renewed', who, since: t, t: t + before + after });
      t += before + after;
    }
    t += work;
    free = Math.min(deadline, t + act);
    if (ending === 'kill') return [...events, kill(who, t), exit(who, t + act + notice)];
    if (ending === 'crash') return [...events, exit(who, t + act + notice, 'SIGSEGV')];
    if (ending === 'stop' && expires) {
      free = deadline;
      return [...events, { type: 'lost', who, since: t + 2000, t: t + 2000 }];
    }
    return [...events, releasing(who, t), { type: 'released', who, t: t + act + notice }];
  });
}

describe('properties', () => {
  test('a correct lock is never accused, however late the reports', () => {
    fc.assert(
      fc.property(fc.array(turn, { minLength: 2, maxLength: 8 }), fc.boolean(), (turns, expires) => {
        expect(judge(historyOf(correctHistory(turns, expires), { expires })).maxLeaders).toBe(1);
      }),
      SEEDED,
    );
  });

  const spans = fc.array(fc.tuple(fc.nat(30), fc.integer({ min: 1, max: 10 })), { minLength: 1, maxLength: 8 });
  const eventsOf = (holds) =>
    holds.flatMap(([start, length], who) => [acquired(who, start), releasing(who, start + length)]);

  test('the count of leaders equals a count at every instant, in any order of arrival', () => {
    fc.assert(
      fc.property(spans, (holds) => {
        const at = (t) => holds.filter(([start, length]) => start < t && t < start + length).length;
        const most = Math.max(...Array.from({ length: 41 }, (_, t) => at(t + 0.5)));
        const events = eventsOf(holds);
        expect(judge(historyOf(events)).maxLeaders).toBe(most);
        expect(judge(historyOf(events.toSorted((a, b) => a.t - b.t))).maxLeaders).toBe(most);
        expect(verdictOf(events)).toBe(most > 1 ? 'multi-leader' : 'ok');
      }),
      SEEDED,
    );
  });

  test('an error or a fault that did not fire never passes, and a saved history is judged the same', () => {
    const trouble = fc.constantFrom(
      { type: 'error', who: 0, t: 1, since: 0, phase: 'acquire', message: 'boom' },
      { type: 'hung', who: 0, t: 1, message: 'hung' },
      { type: 'exit', who: 9, t: 1, code: 0 },
      kill(0, 1),
    );
    fc.assert(
      fc.property(spans, trouble, (holds, event) => {
        const history = historyOf([...eventsOf(holds), event]);
        expect(judge(history).verdict).not.toBe('ok');
        expect(judge(parseHistory(formatHistory(history), 'h'))).toEqual(judge(history));
      }),
      SEEDED,
    );
  });
});

describe('rules', () => {
  test("a killed holder's hold ends at the reading before the signal, and the gap starts there", () => {
    const { verdict, gap } = judge(
      historyOf([acquired(0, 0), kill(0, 10), acquired(1, 12), exit(0, 50), releasing(1, 60)]),
    );
    expect({ verdict, gap }).toEqual({ verdict: 'ok', gap: { start: 10, end: 12 } });
  });

  test('believing past the deadline is measured, but is not two leaders', () => {
    const events = [acquired(0, 0), acquired(1, 301), releasing(1, 400), releasing(0, 1000)];
    expect(judge(historyOf(events, LEASE))).toMatchObject({ verdict: 'ok', staleBeliefMs: 710 });
    expect(verdictOf(events)).toBe('multi-leader');
  });

  test('a renewal extends the entitlement, and a late heartbeat does not', () => {
    const events = (renewal) => [acquired(0, 0), renewal, acquired(1, 420), releasing(1, 450), releasing(0, 460)];
    const renewed = (t, heartbeat) => ({ type: 'renewed', who: 0, t, since: t, heartbeat });
    expect(verdictOf(events(renewed(200, true)), LEASE)).toBe('multi-leader');
    expect(verdictOf(events(renewed(400, false)), LEASE)).toBe('multi-leader');
    expect(verdictOf(events(renewed(400, true)), LEASE)).toBe('ok');
  });

  test("a hold on another kernel starts at its report's arrival", () => {
    expect(verdictOf([acquired(0, 0), releasing(0, 10), { ...acquired(1, 5), by: 11 }, releasing(1, 20)])).toBe('ok');
  });

  test('two leaders outrank an error, which keeps its own finding', () => {
    const error = { type: 'error', who: 2, t: 1, since: 0, phase: 'acquire', message: 'boom' };
    const { verdict, findings } = judge(
      historyOf([acquired(0, 0), acquired(1, 1), error, releasing(0, 5), releasing(1, 5)]),
    );
    expect([verdict, findings.error]).toEqual(['multi-leader', 'acquire threw: boom']);
  });

  test('an error within an outage is expected, and one after it is not', () => {
    const outage = [acquired(0, 0), releasing(0, 1), { type: 'outage', t: 2 }, { type: 'outage-over', t: 9 }];
    const error = (since) => ({ type: 'error', who: 1, t: 20, since, phase: 'acquire', message: 'EIO' });
    expect([verdictOf([...outage, error(5)]), verdictOf([...outage, error(10)])]).toEqual(['ok', 'error']);
  });

  test('a wedge needs a reaped victim, no live holder, a lease that has run out, and a try after the deadline', () => {
    const killed = [acquired(0, 0), kill(0, 10), exit(0, 11)];
    expect(judge(historyOf([...killed, ...gaveUp(1, 900)], LEASE))).toMatchObject({
      verdict: 'wedged',
      gap: undefined,
    });
    expect(verdictOf([...killed, ...gaveUp(1, 200)], LEASE)).toBe('inconclusive');
    expect(verdictOf([...killed, { type: 'deadline', t: 900 }, { type: 'gave-up', t: 900 }])).toBe('inconclusive');
    expect(verdictOf([acquired(0, 0), kill(0, 10), ...gaveUp(1, 900), exit(0, 901)])).toBe('inconclusive');
    expect(verdictOf([acquired(0, 0), ...gaveUp(1, 900)])).toBe('inconclusive');
  });

  test('a kill that finds its victim displaced did not fire', () => {
    const events = [acquired(0, 0), acquired(1, 350), kill(0, 400), exit(0, 401), releasing(1, 500)];
    expect(judge(historyOf(events, LEASE))).toMatchObject({ verdict: 'inconclusive', faultFired: false });
  });

  test('an empty history shows nothing', () => {
    expect(verdictOf([])).toBe('inconclusive');
  });
});
