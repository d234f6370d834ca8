// A job's latest attempt, step by step. The table's own time is preferred, and each step says whose time it shows.
import type { StoryStep } from '../contract/diagnosis.ts';
import type { Diagnosis } from '../findings/diagnosis.ts';
import { count, duration } from '../findings/wording.ts';
import type { RowEntry } from '../ledger/entries.ts';
import { currentLife, type Worker } from '../workers/worker.ts';

type Told = Omit<StoryStep, 'name'>;

const NAMED_WORKERS = 3;
const untimed = (value: string, note = ''): Told => ({ value, note });

export function storyOf(row: RowEntry, diagnosis: Diagnosis): StoryStep[] {
  const { fact, story } = row;
  const isWaiting = fact.state === 'ready' || fact.state === 'scheduled';
  const readyAt = readyByTable(row);
  const toServer = (at: number | null) => (at === null ? null : at - diagnosis.clockOffset);
  const moment = toServer(story.hintAt) ?? readyAt ?? toServer(story.notReadyAt === null ? null : story.readyAt);
  const isUnfinished = isWaiting || fact.state === 'running';
  const isDue = fact.state !== 'scheduled';
  return [
    { name: 'Became ready', ...(isDue ? timed(readyAt, story.readyAt) : untimed('not yet')) },
    { name: 'Hint heard', ...hint(row) },
    {
      name: 'Workers listening',
      ...(isDue ? listeningAt(moment, story.hintAt !== null || story.notReadyAt !== null, diagnosis) : untimed('–')),
    },
    { name: 'Picked up', ...(isWaiting ? untimed('not yet') : pickup(row, readyAt)) },
    { name: 'Finished', ...(isUnfinished ? untimed('not yet') : timed(fact.finishedAt, story.endedAt)) },
  ];
}

/** A retry that keeps its old times says nothing about when it turned ready again. */
function readyByTable({ fact: { createdAt, dueAt, pickedUpAt, state }, story }: RowEntry): number | null {
  if (story.change === 'retry' || (state === 'ready' && pickedUpAt !== null)) return null;
  return (createdAt ?? dueAt) === null ? null : Math.max(createdAt ?? 0, dueAt ?? 0);
}

function timed(byTable: number | null, seen: number | null): Told {
  if (byTable !== null) return { value: byTable, note: 'by the table' };
  return seen === null ? untimed('not seen') : { value: seen, note: 'or before; first seen' };
}

function hint({ story, verdict, awaitingVerdict }: RowEntry): Told {
  if (story.hintAt !== null) return { value: story.hintAt, note: 'by Doorbell' };
  if (awaitingVerdict) return untimed('not yet');
  if (verdict?.wake === 'named') return untimed('yes', 'after it was taken');
  if (verdict?.wake === 'covered') return untimed('perhaps', 'a hint came then, but it names no job');
  return untimed(verdict?.wake === 'no-hint' ? 'none came' : 'not seen', verdict?.wake);
}

function pickup({ fact, story }: RowEntry, readyAt: number | null): Told {
  const step = timed(fact.pickedUpAt, fact.state === 'cancelled' ? null : story.takenAt);
  if (fact.pickedUpAt === null || readyAt === null || fact.pickedUpAt < readyAt) return step;
  return { ...step, note: `${step.note}, after ${duration(fact.pickedUpAt - readyAt)}` };
}

function listeningAt(at: number | null, watched: boolean, { workers: log }: Diagnosis): Told {
  if (at === null) return untimed('unknown', 'the moment is not known');
  const until = (end: (life: Worker['lives'][number]) => number) =>
    log.workers.filter(({ lives }) =>
      lives.some((life) => life.listenAt <= at && (life.goneAt === null || at <= end(life))),
    );
  const surely = until((life) => life.lastSeenAt);
  if (surely.length > 0) return { value: names(surely), note: 'inferred' };
  const perhaps = until((life) => life.goneAt ?? 0);
  if (perhaps.length > 0) return { value: `perhaps ${names(perhaps)}`, note: 'it left about then' };
  if (!watched) return untimed('unknown', 'not watched then');
  if (log.failure !== null || log.hidden.length > 0) return untimed('unknown', 'connections are hidden');
  return untimed('none seen', 'inferred');
}

function names(workers: Worker[]): string {
  if (workers.length > NAMED_WORKERS) return count(workers.length, 'worker');
  return workers
    .map((worker) => currentLife(worker).latest)
    .map(({ name, role }) => name || `role ${role}`)
    .join(', ');
}
