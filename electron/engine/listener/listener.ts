import { setTimeout as sleep } from 'node:timers/promises';
import type { EvidenceOf } from '../../../shared/evidence/evidence.ts';
import { quoteName } from '../../../shared/quote.ts';
import type { Phase } from '../../../shared/vocabulary.ts';
import type { Target } from '../connect/target.ts';
import { backoffMs, type Intervals } from '../intervals.ts';
import type { Journal } from '../journal.ts';
import type { Connection, Notification } from '../postgres/connection.ts';
import { causeOf, codeOf, explainConnectFailure, SQLSTATE, wasDropped } from '../postgres/errors.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import { sleepUnlessAborted } from '../waiting.ts';
import { Fence } from './fence.ts';
import { PrivateChannel } from './private-channel.ts';
import { isStandby, type OpenConnection, testRoute, UNLISTEN_DEADLINE_MS } from './route.ts';

export interface Registration {
  number: number;
  pid: number;
  connection: Connection;
}

interface Dependencies {
  target: Target;
  open: OpenConnection;
  intervals: Intervals;
  journal: Journal;
  /** Rings the private channel. Null in passive mode. */
  sender: QueryConnection | null;
  /** The hints of one read from the socket. */
  onHints(hints: Notification[]): void;
  /** Resolves when an inspection that began after this call has ended. */
  inspect(): Promise<void>;
}

const LONGEST_REPROBE_MS = 600_000;

export function listenSql(channels: Iterable<string>): string {
  return [...channels].map((channel) => `LISTEN ${quoteName(channel)};`).join(' ');
}

/** Owns the LISTEN connection. On each new one: test delivery, LISTEN, inspect the table, then send heartbeats. */
export class Listener {
  readonly channels = new Set<string>();
  registration: Registration | null = null;
  readonly fence: Fence;
  readonly #dependencies: Dependencies;
  readonly #privateChannel: PrivateChannel | null;
  #registrations = 0;
  #failedProbes = 0;
  #lastRecordedPhase = '';
  #stopping = new AbortController();
  #loop: Promise<void> = Promise.resolve();

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
    this.#privateChannel = dependencies.sender && new PrivateChannel(dependencies.sender);
    this.fence = new Fence(dependencies.journal, this, this.#privateChannel);
  }

  /** Resolves after the first inspection. A first connection that fails is an error; later ones are tried for ever. */
  start(): Promise<void> {
    this.#enter('connecting');
    return new Promise((resolve, reject) => this.#begin({ resolve, reject }));
  }

  resume(): void {
    if (this.#stopping.signal.aborted) this.#begin(null);
  }

  /** `lost` opens a gap, to be closed after `resume`. */
  async stop(phase: 'lost' | 'stopped', reason?: string): Promise<void> {
    this.#stopping.abort();
    this.fence.cancel();
    this.registration = null;
    this.#enter(phase, { reason });
    await this.#loop;
  }

  async setChannel(channel: string, wanted: boolean): Promise<void> {
    if (wanted) this.channels.add(channel);
    else this.channels.delete(channel);
    const { registration } = this;
    if (!registration) return;
    // If this fails the connection is gone, and the next one registers what is wanted by then.
    await this.#register(registration, `${wanted ? 'LISTEN' : 'UNLISTEN'} ${quoteName(channel)}`).catch((error) =>
      registration.connection.destroy(error),
    );
  }

  /** One round trip that proves both the socket and the subscriptions. */
  async heartbeat({ connection }: Registration): Promise<void> {
    const { journal, intervals } = this.#dependencies;
    const [askedAfterSeq, askedAt] = [journal.seq, Date.now()];
    const expected = [...this.channels];
    const { rows } = await connection.query(
      'SELECT $1::text[] <@ ARRAY(SELECT pg_listening_channels()) AS registered',
      [expected],
      intervals.heartbeatDeadlineMs,
    );
    if (rows[0]?.registered !== 't') throw new Error('the server no longer lists its LISTEN');
    if (this.registration?.connection === connection)
      journal.record({ type: 'heartbeat', askedAfter: askedAfterSeq, askedAt });
  }

  #begin(startPromise: { resolve(): void; reject(error: Error): void } | null): void {
    this.#stopping = new AbortController();
    const { signal } = this.#stopping;
    this.#loop = this.#loop.then(async () => {
      const { target, intervals } = this.#dependencies;
      let starting = startPromise;
      for (let failures = 0; !signal.aborted; failures++) {
        try {
          await this.#runConnection(signal, () => {
            starting?.resolve();
            starting = null;
            failures = 0;
          });
        } catch (error) {
          if (signal.aborted) break;
          // The first connection is opened early, and may have been ended unnoticed while it waited.
          const endedEarly = failures === 0 && (wasDropped(error) || codeOf(error) === SQLSTATE.adminShutdown);
          if (starting && !endedEarly) return starting.reject(explainConnectFailure(error, target));
          this.#enter('lost', { reason: causeOf(error), code: codeOf(error) });
          await sleepUnlessAborted(backoffMs(failures, intervals), signal);
        }
      }
      starting?.resolve();
    });
  }

  /** One connection, from opening to loss. Returns only when delivery has to be tested again. */
  async #runConnection(stopping: AbortSignal, onStarted: () => void): Promise<void> {
    const { open, intervals, journal, onHints, inspect } = this.#dependencies;
    const privateChannel = this.#privateChannel;
    const opened = await open(stopping);
    const { connection } = opened;
    const { signal } = connection;
    let probing = true;
    const destroy = () => connection.destroy(stopping.reason);
    const close = () => (probing ? setTimeout(destroy, UNLISTEN_DEADLINE_MS).unref() : destroy());
    stopping.addEventListener('abort', close);
    const inspectThenEnter = async (phase: Phase, deliveryConfirmed?: Promise<void>) => {
      await Promise.all([inspect(), deliveryConfirmed]);
      if (signal.aborted) return;
      if (phase === 'listening') this.#enter(phase);
      onStarted();
    };
    const nextHeartbeatDue = () => sleep(intervals.heartbeatMs, null, { signal });
    connection.onNotifications((notifications) => {
      const hints: Notification[] = [];
      for (const notification of notifications) {
        if (notification.channel === privateChannel?.name) privateChannel.receive(notification.payload);
        else hints.push(notification);
      }
      if (this.registration?.connection === connection) onHints(hints);
    });

    try {
      // While a pooler is probed again, the table is still being polled.
      const wasPolling = this.#failedProbes > 0 && journal.ledger.listener.phase === 'polling';
      if (!wasPolling) {
        this.#enter('connecting');
        this.#enter('registering');
      }
      const route = await testRoute(opened, privateChannel, intervals.probeMs, stopping, open);
      const deliveryConfirmed = route.mayListen
        ? route.deliveryConfirmed?.catch((error) => connection.destroy(error))
        : undefined;
      probing = false;
      stopping.throwIfAborted();
      signal.throwIfAborted();
      if (!route.mayListen) {
        this.#enter('polling', { reason: route.reason, obstacle: route.obstacle });
        if (!wasPolling) await inspectThenEnter('polling');
        if (route.obstacle === 'standby') {
          do await nextHeartbeatDue();
          while (await isStandby(connection, intervals.heartbeatDeadlineMs));
          return;
        }
        await connection.close();
        const reprobeMs = 5 * intervals.probeMs * 2 ** this.#failedProbes++;
        await sleepUnlessAborted(Math.min(reprobeMs, LONGEST_REPROBE_MS), stopping);
        return;
      }

      this.#failedProbes = 0;
      this.#enter('registering');
      const registration = { number: ++this.#registrations, pid: route.pid, connection };
      this.registration = registration;
      await this.#register(registration, listenSql(this.channels));
      signal.throwIfAborted();
      this.#enter('inspecting');
      void inspectThenEnter('listening', deliveryConfirmed);
      for (;;) {
        await nextHeartbeatDue();
        await this.heartbeat(registration);
      }
    } catch (error) {
      throw signal.reason ?? error;
    } finally {
      this.registration = null;
      stopping.removeEventListener('abort', close);
      await connection.close();
    }
  }

  async #register(registration: Registration, sql: string): Promise<void> {
    const channels = [...this.channels];
    await registration.connection.script(sql, this.#dependencies.intervals.heartbeatDeadlineMs);
    if (this.registration !== registration) return;
    this.#dependencies.journal.record({
      type: 'registered',
      registration: registration.number,
      pid: registration.pid,
      channels,
    });
  }

  #enter(phase: Phase, why: Pick<EvidenceOf<'phase'>, 'reason' | 'obstacle' | 'code'> = {}): void {
    const { reason } = why;
    if (this.#lastRecordedPhase === `${phase} ${reason}`) return;
    this.#lastRecordedPhase = `${phase} ${reason}`;
    this.#dependencies.journal.record({ type: 'phase', phase, ...why });
  }
}
