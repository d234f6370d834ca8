import { expect, test } from 'vitest';
import { panned, zoomed } from '../../../../renderer/features/timeline/period.ts';

const extent = { earliest: 10_000, now: 100_000 };

test('zooming keeps the moment under the pointer, and stays live at the live edge', () => {
  expect(zoomed({ span: 40_000, end: null }, 0.5, 0.25, extent)).toEqual({ span: 20_000, end: 85_000 });
  expect(zoomed({ span: 40_000, end: null }, 0.5, 1, extent)).toEqual({ span: 20_000, end: null });
  expect(zoomed({ span: 100, end: 50_000 }, 0.5, 0.5, extent)).toEqual({ span: 100, end: 50_000 });
});

test('panning stops at the oldest entry, and goes live at the newest', () => {
  expect(panned({ span: 40_000, end: 20_000 }, -0.5, extent).end).toBe(10_000);
  expect(panned({ span: 40_000, end: 90_000 }, 0.5, extent).end).toBeNull();
});
