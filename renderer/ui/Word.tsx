import { memo } from 'react';
import type { Basis as BasisWord } from '../../shared/vocabulary.ts';
import { BASES, lookUp } from './vocabulary.ts';

/** A word of the vocabulary, as it is, with its shape and colour. */
export const Word = memo(function Word({ word, reason }: { word: string; reason?: string | null }) {
  const [Shape, tone, meaning] = lookUp(word);
  return (
    <span className={`word ${tone}`} title={reason ? `${meaning}\n${reason}` : meaning}>
      <Shape />
      {word}
    </span>
  );
});

export function Basis({ basis }: { basis: BasisWord }) {
  return (
    <span className="word muted" title={BASES[basis]}>
      {basis}
    </span>
  );
}
