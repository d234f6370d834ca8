import type { WireEvent } from '../evidence/wire.ts';

const KEPT_LOSSES = 200;

/** One connection through the tap. Times are the server's. */
export interface Link {
  readonly pid: number;
  readonly name: string;
  readonly role: string;
  readonly openedAt: number;
  closedAt: number | null;
  sentListen: boolean;
  channels: readonly string[];
  /** When its channels last changed. */
  subscribedAt: number;
  /** When its LISTEN on one of the queue's channels committed. Null while it has none. */
  listenAt: number | null;
  /** When the namesake that it replaced lost its connection. */
  lostAt: number | null;
  transactionAt: number | null;
  /** Its open transaction has claimed a job. */
  holdsJob: boolean;
  /** It has read or claimed from the queue since it opened, or since it began to listen. */
  looks: boolean;
  /** When its first look that found nothing was sent. */
  drainedAt: number | null;
}

export interface Look {
  claims: boolean;
  sentAt: number;
  /** Null if it failed. */
  rows: number | null;
}

type Named = Pick<Link, 'name' | 'role'>;
export const areNamesakes = (a: Named, b: Named) => a.name === b.name && a.role === b.role;
const hearsAny = (link: Link, channels: readonly string[]) => channels.some((each) => link.channels.includes(each));

/**
 * Folds what the tap saw. Nothing on the wire ties a worker's listener to its pool,
 * so a look on any link counts for every listener.
 */
export class WireLog {
  hasSeenWorker = false;
  /** The open ones. */
  readonly links = new Map<number, Link>();
  /** Listeners whose connection ended, and that no namesake has replaced. */
  readonly lost: Link[] = [];
  /** The latest connections to end while they did not listen, as a pool's do. */
  readonly ended: Link[] = [];
  /** Listeners whose LISTEN no look has followed. */
  readonly unscanned = new Set<Link>();
  lastLook: Look | null = null;
  /** When the latest look that found nothing was sent. */
  emptyLookAt = 0;
  /** The hints that no look has followed. */
  unanswered: { link: Link; firstAt: number; lastAt: number } | null = null;

  /** `offset` is Doorbell's clock less the server's. Gives the link if it has begun or ceased to listen. */
  apply(event: WireEvent, channels: readonly string[], offset: number): Link | null {
    const at = event.at - offset;
    if (event.kind === 'opened') this.#open(event, at);
    const link = this.links.get(event.link);
    if (event.kind === 'look')
      this.#look({ claims: event.claims, rows: event.rows, sentAt: event.sentAt - offset }, link);
    if (!link) return null;
    switch (event.kind) {
      case 'listen':
        link.sentListen = true;
        return null;
      case 'subscribed':
        link.channels = event.channels;
        link.subscribedAt = at;
        return this.#setListening(link, hearsAny(link, channels), at);
      case 'transaction':
        link.transactionAt = event.open ? at : null;
        link.holdsJob &&= event.open;
        return null;
      case 'hint':
        if (channels.includes(event.channel)) this.unanswered = { link, firstAt: at, ...this.unanswered, lastAt: at };
        return null;
      case 'closed': {
        link.closedAt = at;
        this.links.delete(event.link);
        const gone = link.listenAt === null ? this.ended : this.lost;
        if (gone.push(link) > KEPT_LOSSES) gone.shift();
        return this.#setListening(link, false, at);
      }
      default:
        return null;
    }
  }

  /** Gives the links that listened to a channel before it was known to be the queue's. Their start is not judged. */
  catchUp(channels: readonly string[]): Link[] {
    const late = [...this.links.values()].filter((link) => link.listenAt === null && hearsAny(link, channels));
    for (const link of late) {
      this.#setListening(link, true, link.subscribedAt);
      this.unscanned.delete(link);
    }
    return late;
  }

  #open({ link, pid, name, role }: Extract<WireEvent, { kind: 'opened' }>, openedAt: number): void {
    this.hasSeenWorker = true;
    this.links.set(link, {
      pid,
      name,
      role,
      openedAt,
      closedAt: null,
      sentListen: false,
      channels: [],
      subscribedAt: openedAt,
      listenAt: null,
      lostAt: null,
      transactionAt: null,
      holdsJob: false,
      looks: false,
      drainedAt: null,
    });
  }

  #setListening(link: Link, listens: boolean, at: number): Link | null {
    if (listens === (link.listenAt !== null)) return null;
    link.listenAt = listens ? at : null;
    if (listens) {
      const replaced = this.lost.findLastIndex((old) => areNamesakes(old, link));
      link.lostAt = replaced < 0 ? null : (this.lost.splice(replaced, 1)[0]?.closedAt ?? null);
      link.looks = false;
      this.unscanned.add(link);
    } else {
      this.unscanned.delete(link);
      if (this.unanswered?.link === link) this.unanswered = null;
    }
    return link;
  }

  #look(look: Look, link: Link | undefined): void {
    this.lastLook = look;
    if (look.rows === 0) this.emptyLookAt = Math.max(this.emptyLookAt, look.sentAt);
    if (link) {
      link.looks = true;
      if (look.rows === 0) link.drainedAt ??= look.sentAt;
      if (link.transactionAt === null) link.holdsJob = false;
      link.holdsJob ||= link.sentListen && look.claims && Boolean(look.rows);
    }
    // On its own link, a look that is answered after LISTEN ran after it, however early it was sent.
    for (const listener of this.unscanned) {
      if (listener === link || look.sentAt >= (listener.listenAt ?? 0)) this.unscanned.delete(listener);
    }
    const hints = this.unanswered;
    if (!hints || look.sentAt < hints.firstAt) return;
    this.unanswered = look.sentAt >= hints.lastAt ? null : { ...hints, firstAt: hints.lastAt };
  }
}
