// One fleet in full, for finding out why a wait was misjudged.
import { EPOCH, evidenceOf } from './evidence.ts';
import { type Fleet, isCorrect } from './fleet.ts';
import { groupBy, type Judged, percent } from './score.ts';
import type { Truth } from './truth.ts';

const NEIGHBOURS = 5;
const USUAL = { batch: 1, order: 'oldest', onHint: 'drain', listens: true, rescans: true, skipsLocked: true };

/** As JSON without the noise, and with the server's times counted from the fleet's start. */
function brief(value: unknown) {
  const keep = (key: string, each: unknown) => {
    if (each === USUAL[key]) return undefined;
    if (each === null || each === '' || (each === false && !(key in USUAL)) || (Array.isArray(each) && !each.length))
      return undefined;
    return typeof each === 'number' && each > EPOCH / 2 ? each - EPOCH : each;
  };
  return JSON.stringify(value, keep)?.replaceAll('"', '').replaceAll(',', ' ') ?? 'none';
}

export function showFleet({ workers, steps, jobs, ...rest }: Fleet) {
  const queues = [...groupBy(jobs, ({ queue }) => queue)].map(([queue, some]) => `${queue} ${some.length}`);
  return [
    `Fleet ${brief(rest)}`,
    `Jobs: ${queues.join(', ')}`,
    ...workers.map((worker, index) => `Worker ${index}${isCorrect(worker) ? '' : ' (faulty)'}: ${brief(worker)}`),
    ...steps.filter(({ kind }) => kind !== 'enqueue').map((step) => `Step: ${brief(step)}`),
  ].join('\n');
}

/** One wait for each kind of mistake, among its neighbours. The evidence shown is the simulator's model of it. */
export function showMisjudged(truth: Truth, judged: Judged[]) {
  const misjudged = judged.filter(({ grade }) => grade !== 'right');
  const kinds = groupBy(
    misjudged,
    ({ view, now, cause, given, grade }) => `${view} at ${now}: ${cause} given as ${given} (${grade})`,
  );
  return [...kinds]
    .map(([kind, some]) => {
      const [{ id, view, now, truth: wait }] = some;
      const { jobs, workers, faults } = evidenceOf(truth, view, now);
      const { queue } = truth.fleet.jobs[id - 1];
      const own = jobs.filter((job) => job.queue === queue);
      const index = Math.max(
        0,
        own.findIndex((job) => Number(job.id) >= id),
      );
      const [from, to] = [wait?.readyAt ?? 0, wait?.pickedUpAt ?? now];
      const claims = workers?.claims.filter(({ at }) => at - EPOCH >= from && at - EPOCH <= to);
      const shares = [...(wait?.shares ?? [])].map(([reason, share]) => `${reason} ${percent(share, 1, 0)}`);
      return [
        `## ${kind}, jobs ${some
          .slice(0, 12)
          .map((each) => each.id)
          .join(' ')}${some.length > 12 ? ' …' : ''}`,
        wait && `Job ${id} (${queue}) waited from ${from} to ${wait.pickedUpAt ?? 'now'}: ${shares.join(', ')}`,
        ...own.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS + 1).map(({ queue: _, traits, ...job }) => {
          const row = `${brief(job)} ${Object.values(traits ?? {}).join('/')}`;
          return `${job.id === String(id) ? '>' : ' '} ${row}`;
        }),
        `Listeners${workers?.seesOtherRoles ? '' : ' (hidden)'}: ${brief(workers?.workers.map(({ number, name, queues, periods }) => ({ number, name, queues, periods })))}`,
        `Claims seen meanwhile: ${claims?.length}, ${claims?.filter(({ blocked }) => blocked).length} blocked. Faults: ${brief(faults)}`,
      ].join('\n');
    })
    .join('\n\n');
}
