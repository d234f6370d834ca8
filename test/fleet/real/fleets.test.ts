import { expect, inject, test, vi } from 'vitest';
import { compareWithSimulation } from '../compare.ts';
import { drawFleet, drawLibraryFleet } from '../draw.ts';
import { judgeReal } from './judge.ts';

// In these the cause does not rest on how soon a pickup followed a hint, which a stall of the machine would blur.
const FLEETS = [drawFleet(998), drawFleet(13), drawLibraryFleet(0, 'pg-boss'), drawLibraryFleet(1, 'graphile-worker')];
const CASES = FLEETS.map((fleet) => [fleet.planted[0].cause, fleet.library ?? 'a hand-made queue', fleet] as const);

// Each lasts half a minute, nearly all of it idle.
vi.setConfig({ maxConcurrency: CASES.length });
test.concurrent.each(CASES)('%s is named live and cold among the real workers of %s', async (cause, _, fleet) => {
  const real = await judgeReal(inject('sharedCluster'), fleet);
  for (const view of ['live', 'cold']) {
    const planted = real.judged.filter(
      (each) => each.view === view && each.cause === cause && each.truth?.job.queue === fleet.planted[0].queue,
    );
    expect(
      planted.map(({ grade }) => grade),
      view,
    ).toContain('right');
    expect(
      planted.filter(({ grade }) => grade === 'accused'),
      view,
    ).toEqual([]);
  }
  if (fleet.library) return;
  const waits = compareWithSimulation(real).waits.filter(({ queue }) => queue === fleet.planted[0].queue);
  expect(waits.filter(({ same }) => same).length).toBeGreaterThan(waits.length / 2);
});
