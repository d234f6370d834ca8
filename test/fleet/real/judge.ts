// One real fleet, watched by one session and asked about by fresh ones.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Target } from '../../../electron/engine/connect/target.ts';
import type { OpenRequest } from '../../../electron/engine/discovery/open-queue.ts';
import { Session } from '../../../electron/engine/session/session.ts';
import { explainJob } from '../../../electron/engine/why/explain-job.ts';
import type { Definition } from '../../../shared/profiles/definition.ts';
import type { Wait } from '../../../shared/waits/wait.ts';
import type { View } from '../evidence.ts';
import { channelsOf, type Fleet, type FleetEvent } from '../fleet.ts';
import { groupBy, judge, LATE_MS } from '../score.ts';
import { Truth } from '../truth.ts';
import { type AtEnd, createFleetDatabase, startProcesses } from './stage.ts';

/** `why` is asked about so many late jobs of each queue, and so many others, each time. */
const COLD_LATE = 12;
const COLD_OTHERS = 3;
const PAUSED = {
  name: 'paused',
  reason: 'its queue is paused',
  blocked: 'j.queue IN (SELECT name FROM paused_queues)',
};

/** Doorbell read the table at some moment between `from` and `to`. */
interface Answer {
  view: View;
  id: number;
  from: number;
  to: number;
  wait: Wait | null | undefined;
}

async function open(target: Target, queue: OpenRequest, atEnd: AtEnd) {
  const session = new Session({ target, queue });
  atEnd(() => session.close());
  await session.start();
  return session;
}

/** Doorbell is told the table and the channels, or the library. Only a gate needs a profile to be written. */
async function requestFor(fleet: Fleet, target: Target, atEnd: AtEnd): Promise<OpenRequest> {
  if (fleet.library) return { profile: fleet.library, channels: [] };
  const queues = fleet.jobs.map(({ queue }) => queue);
  const request = { table: 'jobs', channels: channelsOf(fleet.table, queues) };
  if (!fleet.steps.some(({ kind }) => kind === 'pause')) return request;
  const session = await open(target, request, atEnd);
  const definition = { ...session.ledger.profile, gates: [PAUSED] } as Definition;
  await session.close();
  return { ...request, definition };
}

const spread = <Item>(items: Item[], most: number) =>
  items.length <= most
    ? items
    : Array.from({ length: most }, (_, index) => items[Math.floor((index * items.length) / most)]);

function keysIn(log: FleetEvent[]) {
  return new Map(
    log.flatMap((event) =>
      event.kind === 'committed' ? event.ids.map((id, index) => [id, event.keys?.[index] as string] as const) : [],
    ),
  );
}

async function watchAndAsk(admin: Target, fleet: Fleet, atEnd: AtEnd) {
  const { app, doorbell } = await createFleetDatabase(admin, fleet, atEnd);
  const request = await requestFor(fleet, doorbell, atEnd);
  const live = await open(doorbell, request, atEnd);
  const { log, origin, failed } = await startProcesses(fleet, app, atEnd);
  const now = () => Date.now() - origin;
  const truthSoFar = () =>
    new Truth(
      fleet,
      log.toSorted((a, b) => a.at - b.at),
    );
  const answers: Answer[] = [];
  const passing: Answer[] = [];

  async function askLive() {
    const from = now();
    await live.inspect();
    // As `why` does.
    live.diagnosis.review(Date.now());
    for (const [id, key] of keysIn(log))
      answers.push({ view: 'live', id, from, to: now(), wait: structuredClone(live.diagnosis.waits.waitOf(key)) });
  }

  async function askCold() {
    const [truth, keys, at] = [truthSoFar(), keysIn(log), now()];
    const isLate = (id: number) => (truth.waitOf(id, at)?.waitMs ?? 0) >= LATE_MS;
    const groups = groupBy([...keys.keys()], (id) => `${fleet.jobs[id - 1].queue} ${isLate(id)}`);
    const cold = await open(doorbell, request, atEnd);
    for (const id of [...groups.values()].flatMap((ids) => spread(ids, isLate(ids[0]) ? COLD_LATE : COLD_OTHERS))) {
      const from = now();
      const { wait } = await explainJob(cold, keys.get(id) as string);
      answers.push({ view: 'cold', id, from, to: now(), wait });
    }
    await cold.close();
  }

  // A warning that comes and goes between the two times of asking has still been shown to the user.
  const warned = new Set<string>();
  const timer = setInterval(() => {
    for (const { key, code, severity, longest } of live.diagnosis.waits.incidents) {
      if (severity === 'info' || warned.has(`${key} ${code}`)) continue;
      warned.add(`${key} ${code}`);
      const [id] = [...keysIn(log)].find(([, key]) => key === longest.id) ?? [];
      if (id) passing.push({ view: 'live', id, from: now(), to: now(), wait: structuredClone(longest) });
    }
  }, 500);
  atEnd(() => clearInterval(timer));

  for (const moment of [fleet.askAt, fleet.durationMs]) {
    await Promise.race([failed, sleep(Math.max(0, moment - now()))]);
    await askLive();
    await askCold();
  }
  // The log is read a little after it is written.
  await Promise.race([failed, sleep(200)]);

  const truth = truthSoFar();
  const judged = (some: Answer[]) =>
    some.flatMap(({ view, id, from, to, wait }) => judge(truth, view, wait?.cause ? to : from, id, wait) ?? []);
  return { truth, judged: judged(answers), warnings: judged(passing), answers };
}

/** `warnings` has the longest wait of each incident, as it stood when it first became a warning. */
export async function judgeReal(admin: Target, fleet: Fleet) {
  const undo: (() => unknown)[] = [];
  try {
    return await watchAndAsk(admin, fleet, (step) => undo.unshift(step));
  } finally {
    for (const step of undo) await step();
  }
}
