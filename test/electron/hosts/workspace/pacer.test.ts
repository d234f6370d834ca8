import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Pacer } from '../../../../electron/hosts/workspace/pacer.ts';

let now = 0;
beforeEach(() => {
  now = 0;
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setImmediate', 'clearImmediate'] });
  vi.spyOn(performance, 'now').mockImplementation(() => now);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

function pacerCosting(milliseconds: number) {
  const sent: number[] = [];
  const pacer = new Pacer((number) => {
    sent.push(number);
    now += milliseconds;
  });
  return { pacer, sent };
}

test('one frame follows a batch of changes promptly, and the next waits for its acknowledgement', () => {
  const { pacer, sent } = pacerCosting(1);
  pacer.changed();
  pacer.changed();
  expect(sent).toEqual([]);
  vi.advanceTimersByTime(3);
  pacer.changed();
  pacer.acknowledge(0);
  vi.runAllTimers();
  expect(sent).toEqual([1]);
  pacer.acknowledge(1);
  vi.advanceTimersByTime(3);
  expect(sent).toEqual([1, 2]);
  pacer.acknowledge(2);
  vi.runAllTimers();
  expect(sent).toEqual([1, 2]);
});

test('in a storm, costly frames take about a tenth of the time', () => {
  const { pacer, sent } = pacerCosting(20);
  while (now < 20_000) {
    pacer.changed();
    pacer.acknowledge(sent.length);
    now++;
    vi.advanceTimersByTime(1);
  }
  expect((sent.length * 20) / now).toBeCloseTo(0.1, 1);
});

test('nothing is sent after stop', () => {
  const { pacer, sent } = pacerCosting(1);
  pacer.changed();
  pacer.stop();
  vi.runAllTimers();
  expect(sent).toEqual([]);
});
