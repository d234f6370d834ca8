import { expect, test } from 'vitest';
import { TERMS, WORD_GROUPS } from '../../../renderer/ui/vocabulary.ts';

test('the glossary explains every word that the window can show', () => {
  expect(new Set(Object.values(WORD_GROUPS).flat())).toEqual(new Set(Object.keys(TERMS)));
});
