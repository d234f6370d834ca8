import type { EvidenceOf } from '../evidence/evidence.ts';
import type { BackendHistory } from '../workers/backend-history.ts';
import type { WorkerLog } from '../workers/worker-log.ts';

type Sample = EvidenceOf<'backends'>;

const KEPT_LIVES = 200;
/** Each channel that a connection adds takes a sample. */
const COUNTED_CHANNELS = 3;

interface Trail {
  /** What is known of the connection, and the samples at which that changed. */
  known: string;
  turns: Sample[];
  lastSeen: Sample;
}

/**
 * The few samples of pg_stat_activity from which the workers can be recognised again: a LISTEN is soon overwritten,
 * and a claim's connection closes. To the rules they look like a Doorbell that sampled more slowly.
 */
export class WorkerSamples {
  #trails = new Map<BackendHistory, Trail>();
  #claim: { seen: WorkerLog['lastClaim']; sample: Sample } | null = null;
  #latest: Sample | null = null;

  /** Oldest first. */
  get list(): Sample[] {
    const trails = [...this.#trails.values()].flatMap(({ turns, lastSeen }) => [...turns, lastSeen]);
    const samples = new Set([...trails, this.#claim?.sample, this.#latest]);
    return [...samples].flatMap((sample) => sample ?? []).sort((a, b) => a.seq - b.seq);
  }

  /** Call after the log has folded the sample. */
  note(sample: Sample, log: WorkerLog): void {
    this.#latest = sample;
    if (log.lastClaim && log.lastClaim !== this.#claim?.seen) this.#claim = { seen: log.lastClaim, sample };
    const trails = new Map<BackendHistory, Trail>();
    for (const listener of worthKeeping(log)) {
      const trail = this.#trails.get(listener) ?? { known: '', turns: [], lastSeen: sample };
      const known = [
        Math.min(listener.channels.size, COUNTED_CHANNELS),
        Math.min(listener.heartbeats, 2),
        listener.askedFor.size + listener.tookFrom.size,
        listener.goneAt,
      ].join();
      if (known !== trail.known) trail.turns.push(sample);
      trails.set(listener, { ...trail, known, lastSeen: listener.goneAt === null ? sample : trail.lastSeen });
    }
    this.#trails = trails;
  }
}

/** The workers' connections, latest first, and then those that may yet turn out to be one. */
function worthKeeping({ workers, present }: WorkerLog): BackendHistory[] {
  const known = workers.flatMap(({ listeners }) => listeners).sort((a, b) => b.lastSeenAt - a.lastSeenAt);
  const likely = present.filter(
    ({ channels, heartbeats, seenAtWork }) => channels.size > 0 || (heartbeats > 0 && !seenAtWork),
  );
  return [...new Set([...known.slice(0, KEPT_LIVES), ...likely.slice(0, KEPT_LIVES)])];
}
