import { LIMITS } from '../../../limits.ts';
import { quoteName } from '../../../quote.ts';
import type { Life } from '../../../workers/life.ts';
import { type Outcome, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { answerOf, connectionLabel, grantStats } from './common.ts';

const SEARCHED_HINTS = 1_000;

/** The name as the server keeps it: at most 63 bytes, and whole characters. */
export function clipped(channel: string): string {
  // A character takes at most three bytes for each of its code units.
  if (channel.length * 3 <= LIMITS.channelBytes) return channel;
  return channel.slice(0, new TextEncoder().encodeInto(channel, new Uint8Array(LIMITS.channelBytes)).read);
}

/** What the table's triggers ring, where it can be read from their source. Null when they were not read. */
export function triggerChannels({ survey }: Situation): { names: string[]; computed: boolean } | null {
  const triggers = answerOf(survey?.table?.triggers);
  if (!triggers) return null;
  const channels = triggers
    .filter(({ enabled }) => enabled !== 'D')
    .flatMap(({ rings }) => rings.map((ring) => ring.channel));
  return { names: [...new Set(channels.filter((name) => name !== null))], computed: channels.includes(null) };
}

export function listenersHere({ workers }: Situation): Life[] {
  return workers.present.filter(({ latest, channels }) => latest.here && channels.size > 0);
}

export function hearsAnyOf(names: readonly string[]): (life: Life) => boolean {
  const wanted = new Set(names.map(clipped));
  return ({ channels }) => [...channels].some((channel) => wanted.has(clipped(channel)));
}

/** The channels on which Doorbell has lately heard a hint. */
export function heardChannels({ ledger: { hints } }: Situation): string[] {
  const heard = new Set<string>();
  for (let index = Math.max(0, hints.length - SEARCHED_HINTS); index < hints.length; index++) {
    heard.add(hints.at(index)?.channel ?? '');
  }
  return [...heard];
}

export function differsInCase(one: string, other: string): boolean {
  return one !== other && one.toLowerCase() === other.toLowerCase();
}

export function nameList(channels: Iterable<string>): string {
  return [...channels].map(quoteName).join(', ');
}

export function seenListening(life: Life): string {
  return `${connectionLabel(life)} was seen to LISTEN to ${nameList(life.channels)}; it may have other channels too.`;
}

export function noChannelsSeen(situation: Situation): Outcome {
  return situation.workers.hidden.length > 0
    ? unknown("This role cannot see other roles' statements, and so their channels.", grantStats(situation))
    : unknown(
        "No LISTEN has been seen that names the queue's channel.",
        "Repeat LISTEN as the worker's heartbeat, so that it stays visible.",
      );
}
