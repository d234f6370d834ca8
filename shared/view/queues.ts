import type { QueuesView } from '../contract/diagnosis.ts';
import type { Diagnosis } from '../diagnosis/diagnosis.ts';
import type { QueueSummary } from '../waits/wait.ts';

/** Some libraries make a queue for each user. */
const SHOWN_QUEUES = 500;
/** A healthy queue has a ready job now and then, which must not make its place in the strip flicker. */
const PASSING_MS = 500;
const byName = new Intl.Collator('en', { numeric: true }).compare;
const trouble = ({ openIncident }: QueueSummary) => (openIncident ? (openIncident.severity === 'fail' ? 2 : 1) : 0);

/** By name rather than by rate, so that a queue keeps its place under the pointer. */
export function queuesView({ waits: { queues }, workers, clockOffset }: Diagnosis): QueuesView {
  const since = (at: number | null) =>
    at === null || (workers.sampledAt ?? Infinity) - at < PASSING_MS ? null : at + clockOffset;
  const list = [...queues]
    .sort((a, b) => trouble(b) - trouble(a) || byName(a.queue ?? '', b.queue ?? ''))
    .slice(0, SHOWN_QUEUES)
    .map((each) => ({ ...each, oldestReadyAt: since(each.oldestReadyAt) }));
  return { list, count: queues.length };
}
