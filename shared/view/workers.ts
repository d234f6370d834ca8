import type { ConnectionItem, WorkerItem, WorkersView } from '../contract/diagnosis.ts';
import type { Diagnosis } from '../diagnosis/diagnosis.ts';
import { PATIENCE_MS } from '../findings/check.ts';
import type { BackendHistory } from '../workers/backend-history.ts';
import { markText } from '../workers/marks.ts';
import { currentListener, queuesServedBy, type Worker, whyItCounts } from '../workers/worker.ts';

const SHOWN_OTHERS = 200;
const SHOWN_GAPS = 5;

export function workersView({ workers: log, clockOffset }: Diagnosis, grant: string): WorkersView {
  const listeners = new Set(log.workers.map(currentListener));
  const others = log.present.filter((backend) => backend.latest.here && !listeners.has(backend));
  return {
    workers: log.workers.map((worker) => workerItem(worker, clockOffset)),
    others: others.slice(0, SHOWN_OTHERS).map((backend) => connectionItem(backend, clockOffset)),
    otherCount: others.length,
    marks: log.marks.map(markText),
    failure: log.failure,
    hidden: log.seesAll || log.sampledAt === null ? null : { connections: log.hidden.length, grant },
  };
}

function workerItem(worker: Worker, offset: number): WorkerItem {
  const { number, listeners, detectedBy, replaced, rescan } = worker;
  const { listenAt, tap } = currentListener(worker);
  const gaps = listeners
    .map((listener, index) => ({ listener, next: listeners[index + 1] }))
    .filter(({ listener, next }) => listener.goneAt !== null && (next || !replaced))
    .slice(-SHOWN_GAPS)
    .map(({ listener, next }) => ({ from: listener.lastSeenAt + offset, to: next ? next.listenAt + offset : null }));
  return {
    ...connectionItem(currentListener(worker), offset),
    number,
    basis: detectedBy === 'tap' || detectedBy === 'listen' ? 'observed' : 'inferred',
    whyItCounts: whyItCounts(worker),
    reconnects: listeners.length - 1,
    queues: queuesServedBy(worker),
    replaced,
    rescan: rescan && {
      outcome: rescan.outcome,
      listenAt: listenAt + offset,
      fetchedAt: rescan.fetchedAt && rescan.fetchedAt + offset,
    },
    tapped: tap !== null,
    gaps: gaps.reverse(),
  };
}

function connectionItem(backend: BackendHistory, offset: number): ConnectionItem {
  const { pid, name, role, address, startedAt } = backend.latest;
  const local = (at: number | null) => (at === null ? null : at + offset);
  const [state, since] = stateOf(backend);
  return { pid, name, role, address, connectedAt: local(startedAt), state, stateSince: local(since) };
}

/** Any healthy connection passes through a transaction or a write, so only one that stays there is called out. */
function stateOf({
  latest,
  goneAt,
  lastSeenAt,
  unchangedSince,
}: BackendHistory): [ConnectionItem['state'], number | null] {
  const lasted = (since: number | null) => since !== null && lastSeenAt - since >= PATIENCE_MS;
  if (goneAt !== null) return ['disconnected', lastSeenAt];
  if (latest.kind === 'hidden') return ['hidden', null];
  if (latest.waitEvent === 'ClientWrite' && lasted(unchangedSince)) return ['not-reading', unchangedSince];
  if (latest.state?.startsWith('idle in') && lasted(latest.stateAt)) {
    return ['stuck-in-transaction', latest.transactionAt ?? latest.stateAt];
  }
  return ['connected', null];
}
