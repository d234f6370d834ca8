import { memo } from 'react';
import { lookUp } from './vocabulary.ts';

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
