import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import type { LinkState, TapFault } from '../../../shared/contract/tap.ts';
import type { WireEvent } from '../../../shared/evidence/wire.ts';
import { messageOf, UserError } from '../../../shared/user-error.ts';
import type { Address, Target } from '../../engine/connect/target.ts';
import { explainConnectFailure } from '../../engine/postgres/errors.ts';
import { SOCKET_OPTIONS } from '../../engine/relay/link.ts';
import { LOOPBACK } from '../../engine/relay/relay.ts';
import type { Session } from '../../engine/session/session.ts';
import { Subscribers } from '../../engine/subscribers.ts';
import { now, type Sighting } from './conversation.ts';
import { message } from './framer.ts';
import { readGreeting } from './greeting.ts';
import { type Hold, Holds } from './holds.ts';
import { findSideDoors } from './side-doors.ts';
import { NO_SIDE_DOORS, type SideDoors, StatementReader } from './statements.ts';
import { type Controls, TappedLink } from './tapped-link.ts';
import { greetServer, identityOf, sendCancel } from './upstream.ts';

export type { Hold };

export interface TapOptions {
  port?: number | undefined;
  lendIdentity?: boolean | undefined;
  closeReading?: CloseReading | undefined;
}

/** The drill knows when the queue changes, and so can use weaker signs than the findings may. */
export interface CloseReading extends SideDoors {
  /** A statement was sent whose answer will not show for certain whether it claimed. */
  onUnclear(): void;
}

const START_UP_MS = 30_000;
/** The SQLSTATE for a connection that the server rejected. */
const REJECTED = '08004';
/** A session's evidence outlives each of its taps, so they share one count. */
const lastLinks = new WeakMap<Session, number>();

/** A table that is locked or gone must not keep the tap from starting. */
async function sideDoorsOf({ ledger: { profile }, onDemand }: Session): Promise<SideDoors> {
  return profile ? await findSideDoors(onDemand, profile).catch(() => NO_SIDE_DOORS) : NO_SIDE_DOORS;
}

/** A relay on loopback to one database, which tells the session what workers do on it. */
export class Tap {
  readonly port: number;
  /** Without a password. */
  readonly url: string;
  readonly #session: Session;
  readonly #target: Target;
  readonly #server: Server;
  readonly #workers = new Set<Socket>();
  readonly #links = new Map<number, TappedLink>();
  readonly #subscribers = new Subscribers<WireEvent>();
  readonly #unrecorded: WireEvent[] = [];
  readonly #controls: Controls = { listens: new Holds(), emptyClaims: new Holds(), refusing: false };
  readonly #sideDoors: SideDoors;
  readonly #closeReading: CloseReading | undefined;

  static async start(session: Session, target: Target, options: TapOptions = {}): Promise<Tap> {
    const { port = 0, lendIdentity, closeReading } = options;
    const identity = !lendIdentity && (await identityOf(target));
    if (identity) {
      throw new UserError(
        `The database is reached through ${identity}, which the tap would lend to every program on this computer; add --lend-identity to allow that.`,
      );
    }
    const sideDoors = closeReading ?? (await sideDoorsOf(session));
    const server = createServer(SOCKET_OPTIONS).listen(port, LOOPBACK);
    await once(server, 'listening').catch(({ code }) => {
      const cause = code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${code})`;
      throw new UserError(`Port ${port} ${cause}; choose another, or leave it out to use a free one.`);
    });
    return new Tap(session, target, server, sideDoors, closeReading);
  }

  private constructor(
    session: Session,
    target: Target,
    server: Server,
    sideDoors: SideDoors,
    closeReading?: CloseReading,
  ) {
    this.#sideDoors = sideDoors;
    this.#closeReading = closeReading;
    this.#session = session;
    this.#target = target;
    this.#server = server.on('connection', (worker) => void this.#accept(worker));
    this.port = (server.address() as AddressInfo).port;
    const [role, database] = [target.user, target.database].map(encodeURIComponent);
    this.url = `postgres://${role}@${LOOPBACK}:${this.port}/${database}?sslmode=disable`;
  }

  get links(): LinkState[] {
    return [...this.#links].flatMap(([link, { who, conversation }]) => {
      const { isOpen, pid, subscriptions, inTransaction } = conversation;
      return isOpen ? { link, pid, ...who, channels: subscriptions.channels, inTransaction } : [];
    });
  }

  onEvent(subscriber: (event: WireEvent) => void): () => void {
    return this.#subscribers.add(subscriber);
  }

  /** Acts on the given link, or else on every listener. `restore` ends all faults. */
  fault(fault: TapFault, link?: number): void {
    if (fault === 'refuse' || fault === 'restore') this.#controls.refusing = fault === 'refuse';
    for (const [number, tapped] of this.#links) {
      const chosen = link === undefined ? tapped.conversation.subscriptions.channels.length > 0 : link === number;
      if (fault === 'restore') tapped.silence(false);
      else if (chosen && fault === 'black-hole') tapped.silence(true);
      else if (chosen) tapped.cut();
    }
  }

  /** Keeps the next LISTEN, and all behind it on its link, from the server. */
  holdListen(): Hold {
    return this.#controls.listens.add();
  }

  /** Keeps the reply to the next claim that finds nothing from the worker. */
  holdEmptyClaim(): Hold {
    return this.#controls.emptyClaims.add();
  }

  async close(): Promise<void> {
    this.#server.close();
    await Promise.all([...this.#workers].map((worker) => new Promise((done) => worker.destroy().once('close', done))));
    this.#record();
  }

  async #accept(worker: Socket): Promise<void> {
    const link = (lastLinks.get(this.#session) ?? 0) + 1;
    lastLinks.set(this.#session, link);
    const life = new AbortController();
    const slow = setTimeout(() => {
      life.abort();
      worker.destroy();
    }, START_UP_MS);
    this.#workers.add(worker.on('error', () => {}));
    worker.once('close', () => {
      const wasOpen = this.#links.get(link)?.conversation.isOpen;
      this.#links.get(link)?.cut();
      this.#workers.delete(worker);
      this.#links.delete(link);
      life.abort();
      if (wasOpen) this.#see(link, { kind: 'closed' });
    });
    try {
      await this.#join(worker, link, life.signal);
    } catch (error) {
      if (life.signal.aborted && !(error instanceof UserError)) return;
      const reason = messageOf(error instanceof UserError ? error : explainConnectFailure(error, this.#target));
      this.#see(link, { kind: 'turned-away', reason });
      const fields = `SFATAL\0VFATAL\0C${REJECTED}\0MDoorbell's tap: ${reason}\0\0`;
      worker.resume().end(message('E', Buffer.from(fields)), () => worker.destroy());
    } finally {
      clearTimeout(slow);
    }
  }

  async #join(worker: Socket, link: number, signal: AbortSignal): Promise<void> {
    const target = this.#target;
    const greeting = await readGreeting(worker);
    if (!greeting || 'cancels' in greeting) {
      const isOurs = greeting && this.links.some(({ pid }) => pid === greeting.cancels);
      if (isOurs) await sendCancel(target, await this.#address(), greeting.packet, signal);
      worker.destroy();
      return;
    }
    const { parameters, packet } = greeting;
    const role = parameters.get('user') ?? '';
    if ((parameters.get('database') || role) !== target.database) {
      throw new UserError(`A worker asked for another database; the tap leads only to ${target.database}.`);
    }
    if (!/^(?:false|off|no|0|database)$/.test(parameters.get('replication') ?? 'off')) {
      throw new UserError(`A client asked to replicate the whole server; the tap leads only to ${target.database}.`);
    }
    const { server, opening, refused } = await greetServer(target, await this.#address(), packet, signal);
    signal.throwIfAborted();
    if (refused) {
      worker.end(opening, () => worker.destroy());
      return;
    }
    worker.write(opening);
    const who = { name: parameters.get('application_name') ?? '', role };
    const table = this.#session.ledger.profile?.table.name ?? null;
    const sql = new StatementReader(table, this.#sideDoors, this.#closeReading !== undefined);
    const unclear = () => this.#closeReading?.onUnclear();
    const see = (sighting: Sighting) => this.#see(link, sighting);
    this.#links.set(link, new TappedLink({ worker, server, who, sql, controls: this.#controls, see, unclear }));
  }

  /** Of several hosts, workers get the one that suits the session. */
  async #address(): Promise<Address> {
    if (!this.#target.fallbacks?.length) return this.#target;
    const { onDemand } = this.#session;
    await onDemand.rows('SELECT 1');
    return onDemand.current?.address ?? this.#target;
  }

  #see(link: number, sighting: Sighting): void {
    const event = { link, at: now(), ...sighting };
    if (this.#unrecorded.push(event) === 1) setImmediate(() => this.#record());
    this.#subscribers.tell(event);
  }

  #record(): void {
    if (this.#unrecorded.length > 0) this.#session.witness(this.#unrecorded.splice(0));
  }
}
