import type { ConnectionItem, WorkerItem, WorkersView } from '../contract/diagnosis.ts';
import { PATIENCE_MS } from '../findings/check.ts';
import type { Diagnosis } from '../findings/diagnosis.ts';
import type { Life } from '../workers/life.ts';
import { markText } from '../workers/marks.ts';
import { currentLife, groundsOf, type Worker } from '../workers/worker.ts';

const SHOWN_OTHERS = 200;
const SHOWN_GAPS = 5;

export function workersView({ workers: log, clockOffset }: Diagnosis, grant: string): WorkersView {
  const listeners = new Set(log.workers.map(currentLife));
  const others = log.present.filter((life) => life.latest.here && !listeners.has(life));
  return {
    workers: log.workers.map((worker) => workerItem(worker, clockOffset)),
    others: others.slice(0, SHOWN_OTHERS).map((life) => connectionItem(life, clockOffset)),
    otherCount: others.length,
    marks: log.marks.map(markText),
    failure: log.failure,
    hidden: log.seesAll || log.sampledAt === null ? null : { connections: log.hidden.length, grant },
  };
}

function workerItem(worker: Worker, offset: number): WorkerItem {
  const { number, lives, grounds } = worker;
  const gaps = lives
    .map((life, index) => ({ life, next: lives[index + 1] }))
    .filter(({ life }) => life.goneAt !== null)
    .slice(-SHOWN_GAPS)
    .map(({ life, next }) => ({ from: life.lastSeenAt + offset, to: next ? next.listenAt + offset : null }));
  return {
    ...connectionItem(currentLife(worker), offset),
    number,
    basis: grounds === 'tap' || grounds === 'listen' ? 'observed' : 'inferred',
    grounds: groundsOf(worker),
    reconnects: lives.length - 1,
    gaps: gaps.reverse(),
  };
}

function connectionItem(life: Life, offset: number): ConnectionItem {
  const { pid, name, role, address, startedAt } = life.latest;
  const local = (at: number | null) => (at === null ? null : at + offset);
  const [state, since] = stateOf(life);
  return { pid, name, role, address, connectedAt: local(startedAt), state, stateSince: local(since) };
}

/** Any healthy connection passes through a transaction or a write, so only one that stays there is called out. */
function stateOf({ latest, goneAt, lastSeenAt, unchangedSince }: Life): [ConnectionItem['state'], number | null] {
  const lasted = (since: number | null) => since !== null && lastSeenAt - since >= PATIENCE_MS;
  if (goneAt !== null) return ['disconnected', lastSeenAt];
  if (latest.kind === 'hidden') return ['hidden', null];
  if (latest.waitEvent === 'ClientWrite' && lasted(unchangedSince)) return ['not-reading', unchangedSince];
  if (latest.state?.startsWith('idle in') && lasted(latest.stateAt)) {
    return ['stuck-in-transaction', latest.transactionAt ?? latest.stateAt];
  }
  return ['connected', null];
}
