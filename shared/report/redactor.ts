import type { SessionInfo } from '../contract/frame.ts';
import { escapePattern } from '../escape.ts';
import { quoteName, quoteText } from '../quote.ts';
import type { IdentityKind, Mentions } from './mentions.ts';

export const REVEALS = ['values', 'identities', 'errors'] as const;
export type Reveal = Partial<Record<(typeof REVEALS)[number], boolean>>;

/** One text may be a role, an application and a database at once. The words before it tell which is meant. */
const LEAD_INS: Partial<Record<IdentityKind, RegExp>> = {
  application: /(worker|connection|\d,) $/i,
  database: /(database|in) $/i,
};
/** A listener's own address and a fallback host are in no evidence but an error, so only their shape gives them away. */
const ADDRESS = new RegExp(
  [
    /(?<=\b(?:ENOTFOUND|EAI_[A-Z]+) )[\w.-]*\w/,
    /\b\d{1,3}(?:\.\d{1,3}){3}\b/,
    /(?<![\w:])(?:[\da-f]{0,4}:){3,7}[\da-f]{1,4}\b|(?<![\w:])[\da-f]{0,4}::[\da-f]{1,4}\b/,
    /(?<![\w.:-])(?=[\d.-]*[a-z])[\w.-]+(?=:\d{2,5}(?!\w|:\d))/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

const whole = (text: string) => `(?<![\\p{L}\\p{N}])${escapePattern(text)}(?![\\p{L}\\p{N}])`;
/** Such as `billing_rw` or `10.0.0.7`, which no sentence holds by chance. */
const isDistinctive = (name: string) => name.length >= 5 && /[^\p{L}\s]/u.test(name) && /\D/.test(name);

interface Disguise {
  pattern: string;
  length: number;
  replace(before: string): string;
}

/** All text in a report that came from a database passes through here. Pseudonyms are numbered by first use. */
export class Redactor {
  readonly #mentions: Mentions;
  readonly #reveal: Reveal;
  readonly #kinds = new Map<string, IdentityKind[]>();
  readonly #numbers = new Map<string, Map<string, number>>();

  constructor(mentions: Mentions, info: SessionInfo, reveal: Reveal) {
    this.#mentions = mentions;
    this.#reveal = reveal;
    if (reveal.identities) return;
    const hosts = [info.address, info.security.tunnel ?? ''].flatMap((address) => address.split(/@|:\d+$/));
    const own: Partial<Record<IdentityKind, string[]>> = { role: [info.role], database: [info.database], host: hosts };
    for (const kind of Object.keys(mentions.identities) as IdentityKind[]) {
      for (const name of [...(own[kind] ?? []), ...mentions.identities[kind].kept]) {
        if (name) this.#kinds.set(name, [...(this.#kinds.get(name) ?? []), kind]);
      }
    }
  }

  identity(kind: IdentityKind, name: string): string {
    return this.#reveal.identities ? name : this.#pseudonym(kind, name);
  }

  error(text: string): string {
    if (!this.#reveal.errors) return `[${this.#pseudonym('error', text)}]`;
    if (this.#reveal.identities) return text;
    // A server or a socket does not always quote a name.
    const addresses = (text.match(ADDRESS) ?? []).map((address) => ({
      pattern: whole(address),
      length: address.length,
      replace: () => this.#pseudonym('host', address),
    }));
    return substitute(text, [...addresses, ...this.#names(text, true)]);
  }

  /** Doorbell's own words, with names and errors inside. It quotes each name, so a role called `worker` spares that word. */
  sentence(text: string): string {
    const { errors, identities } = this.#mentions;
    const { errors: showsErrors, identities: showsNames } = this.#reveal;
    const forgotNames = Object.values(identities).some(({ overflowed }) => overflowed);
    if (errors.overflowed && !(showsErrors && showsNames)) return '[withheld: too many distinct errors to redact]';
    const quoted = [...errors.kept]
      .filter((error) => text.includes(error))
      .map((error) => ({ pattern: whole(error), length: error.length, replace: () => this.error(error) }));
    const scrubbed = substitute(text, [...quoted, ...this.#names(text, false)]);
    return forgotNames && !showsNames ? scrubbed.replace(/["'].*["']/s, '[withheld: too many names]') : scrubbed;
  }

  #names(text: string, evenBare: boolean): Disguise[] {
    const disguises: Disguise[] = [];
    for (const [name, kinds] of this.#kinds) {
      if (!text.includes(name) && !/["'\\]/.test(name)) continue;
      const add = (pattern: string, length: number, dress: (alias: string) => string) =>
        disguises.push({
          pattern,
          length,
          replace: (before) => {
            const kind = kinds.find((each) => LEAD_INS[each]?.test(before)) ?? (kinds[0] as IdentityKind);
            return dress(this.#pseudonym(kind, name));
          },
        });
      const sqlName = quoteName(name);
      for (const form of new Set([sqlName, `"${name}"`])) {
        // Either half of "schema"."table" only shares the spelling.
        if (text.includes(form)) add(`(?<!"\\.)${escapePattern(form)}(?!\\.")`, form.length, quoteName);
      }
      // The name of a policy that a remedy creates ends with its role.
      const ending = `_${sqlName.slice(1)} ON `;
      if (text.includes(ending)) add(escapePattern(ending), ending.length, (alias) => `_${alias}" ON `);
      const gid = quoteText(name);
      if (kinds.includes('transaction') && text.includes(gid)) add(escapePattern(gid), gid.length, quoteText);
      if ((evenBare || isDistinctive(name)) && text.includes(name)) add(whole(name), name.length, (alias) => alias);
    }
    return disguises;
  }

  #pseudonym(kind: string, text: string): string {
    const numbers = this.#numbers.get(kind) ?? new Map<string, number>();
    this.#numbers.set(kind, numbers);
    if (!numbers.has(text)) numbers.set(text, numbers.size + 1);
    return `${kind} ${numbers.get(text)}`;
  }
}

/** In one pass and longest first, so that neither a pseudonym nor part of a longer name is replaced. */
function substitute(text: string, disguises: Disguise[]): string {
  if (disguises.length === 0) return text;
  disguises.sort((a, b) => b.length - a.length);
  const any = new RegExp(disguises.map(({ pattern }) => `(${pattern})`).join('|'), 'gu');
  return text.replace(any, (_match, ...groups) => {
    const disguise = disguises[groups.findIndex((group) => group !== undefined)] as Disguise;
    return disguise.replace(text.slice(0, groups[disguises.length]));
  });
}
