// The words of each wake verdict. They speak only of what Doorbell's own listener heard.
import type { Basis } from '../vocabulary.ts';
import type { Verdict } from './entries.ts';

export const BEFORE_LISTEN: Verdict = {
  wake: 'before-listen',
  basis: 'observed',
  reason: 'It was already ready at the first inspection.',
};

export const NAMED: Verdict = { wake: 'named', basis: 'observed', reason: 'A hint carried its id.' };

export const IN_GAP: Verdict = {
  wake: 'in-gap',
  basis: 'inferred',
  reason:
    "It turned ready between two inspections that enclose a gap in Doorbell's listener. Hints are never replayed.",
};

export const COVERED: Verdict = {
  wake: 'covered',
  basis: 'inferred',
  reason: 'A hint that names no row came at the right time. On a busy channel a silent job would look the same.',
};

export function silentByDesign(change: 'insert' | 'retry' | 'due', basis: Basis): Verdict {
  const what = { insert: 'a new row', retry: 'a row that turns ready again', due: 'a row that comes due' }[change];
  return { wake: 'silent-by-design', basis, reason: `This queue promises no hint for ${what}.` };
}

export function owedNoHint(why: string): Verdict {
  return { wake: 'silent-by-design', basis: 'observed', reason: `The queue owes this row no hint: ${why}.` };
}

export function noHint(channels: readonly string[], basis: Basis): Verdict {
  const caveat = basis === 'observed' ? '' : ' A producer that rings in a separate transaction could still be late.';
  const reason = `The listener was up throughout, and no hint for it came on ${channels.join(' or ')} within 1 s and a fence.`;
  return { wake: 'no-hint', basis, reason: reason + caveat };
}

export function noHintBeforeClaim(channels: readonly string[]): Verdict {
  const reason = `${noHint(channels, 'observed').reason} It was never seen ready, so it may have been inserted as already taken.`;
  return { wake: 'no-hint', basis: 'inferred', reason };
}

export function unknown(reason: string): Verdict {
  return { wake: 'unknown', basis: 'unknown', reason };
}
