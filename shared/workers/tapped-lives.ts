import type { BackendFact } from '../evidence/backend.ts';
import { Life } from './life.ts';
import type { Link } from './wire-log.ts';

/** The listeners that go through the tap. The wire says when each begins and ends; samples only add to that. */
export class TappedLives {
  readonly #listening = new Map<number, Life>();
  /** A backend can outlast its link by a sample. */
  readonly #links = new Map<number, Link>();

  note(link: Link): void {
    this.#links.set(link.pid, link);
  }

  /** The wire knows better than a sample whether this backend listens. */
  covers(pid: number): boolean {
    return this.#links.has(pid);
  }

  listenerWith(pid: number): Life | undefined {
    return this.#listening.get(pid);
  }

  /** The link has begun or ceased to listen. Gives the life that begins. */
  turn(link: Link, at: number): Life | null {
    this.#listening.get(link.pid)?.end(at);
    this.#listening.delete(link.pid);
    if (link.listenAt === null) return null;
    const life = new Life(factOf(link), at, null, true);
    this.#listening.set(link.pid, life);
    return life;
  }

  sampled(backends: readonly BackendFact[], at: number): void {
    // Behind a pooler, no sample shows a link's pid.
    for (const life of this.#listening.values()) life.lastSeenAt = Math.max(life.lastSeenAt, at);
    const present = new Set(backends.map(({ pid }) => pid));
    for (const [pid, { closedAt }] of this.#links) if (closedAt !== null && !present.has(pid)) this.#links.delete(pid);
  }
}

function factOf({ pid, name, role, openedAt, listenAt, channels }: Link): BackendFact {
  return {
    pid,
    name,
    role,
    address: '127.0.0.1',
    database: '',
    here: true,
    startedAt: openedAt,
    state: 'idle',
    waitEvent: null,
    transactionAt: null,
    statementAt: listenAt,
    stateAt: listenAt,
    kind: 'listen',
    channels: [...channels],
    claimStyle: null,
  };
}
