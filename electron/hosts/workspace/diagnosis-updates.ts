import type { Frame, View } from '../../../shared/contract/frame.ts';
import { quoteName } from '../../../shared/quote.ts';
import { findingsIn, findingsView, queuesView, workersView } from '../../../shared/view/diagnosis.ts';
import { currentListener } from '../../../shared/workers/worker.ts';
import type { FrameSource } from './frame-source.ts';

/** Findings, queues and workers for one window, built and sent only when they have changed, so that hints cost them nothing. */
export class DiagnosisUpdates {
  readonly #session: FrameSource['session'];
  #findingsRevision: number | null = null;
  #queue: View['queue'];
  #waitsRevision: number | null = null;
  #workersState: unknown[] = [];

  constructor(session: FrameSource['session']) {
    this.#session = session;
  }

  take(queue: View['queue']): Pick<Frame, 'findings' | 'queues' | 'workers'> {
    const { diagnosis, ledger, info } = this.#session;
    const { findings, workers } = diagnosis;
    // The tap sees listeners come and go between samples.
    const listeners = workers.workers.map(currentListener).map((listener) => listener.goneAt ?? listener);
    const workersState = [workers.sampledAt, workers.failure, workers.marks, ...listeners];
    const updates: Pick<Frame, 'findings' | 'queues' | 'workers'> = {};
    if (findings.revision !== this.#findingsRevision || queue !== this.#queue) {
      updates.findings = findingsView(findingsIn(queue, findings, ledger));
    }
    this.#queue = queue;
    if (workersState.some((part, index) => part !== this.#workersState[index])) {
      updates.workers = workersView(diagnosis, `GRANT pg_read_all_stats TO ${quoteName(info.role)};`);
    }
    if (diagnosis.waits.revision !== this.#waitsRevision) updates.queues = queuesView(diagnosis);
    this.#waitsRevision = diagnosis.waits.revision;
    this.#findingsRevision = findings.revision;
    this.#workersState = workersState;
    return updates;
  }
}
