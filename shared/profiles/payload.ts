import { mentions } from './columns.ts';
import { parseKey } from './key.ts';
import type { Profile } from './profile.ts';

export type MessageClass = NonNullable<Profile['messages']>[number]['class'];

const JSON_KEY = /[{,]\s*"(\w+)"\s*:/g;

/** The payload is JSON with a field named like the job's value column. */
export function carriesData(payload: string, profile: Profile | null): boolean {
  return [...payload.matchAll(JSON_KEY)].some(([, key = '']) => mentions(profile?.fields.value, key));
}

/** Reads what a payload means on this queue. It runs for every hint, so the work is chosen once. */
export class PayloadReader {
  readonly #profile: Profile;
  readonly #field: RegExp | null;

  constructor(profile: Profile) {
    this.#profile = profile;
    // JSON.parse would round a large id.
    const field = profile.payloadField?.replace(/\W/g, '\\$&');
    this.#field = field ? new RegExp(`"${field}"\\s*:\\s*(?:"([^"\\\\]*)"|(-?\\d+))`) : null;
  }

  /** Undefined for a wake. */
  classOf(payload: string): MessageClass | undefined {
    return this.#profile.messages?.find(({ contains }) => payload.includes(contains))?.class;
  }

  keyOf(payload: string): string | null {
    const { payload: kind, key } = this.#profile;
    if (kind !== 'id') return null;
    if (!this.#field) return parseKey(payload, key.type);
    const [, text, number] = this.#field.exec(payload) ?? [];
    return parseKey(text ?? number ?? '', key.type);
  }
}
