import { BookOpen } from 'lucide-react';
import { BASES, lookUp } from '../../ui/vocabulary.ts';
import { Word } from '../../ui/Word.tsx';
import { HelpGroup, HelpSheet } from './HelpSheet.tsx';
import { WORD_GROUPS } from './word-groups.ts';

export function Glossary() {
  return (
    <HelpSheet icon={BookOpen} title="What the words mean" shortcut="g">
      <HelpGroup title="The basis: how does Doorbell know?" entries={Object.entries(BASES)} />
      {Object.entries(WORD_GROUPS).map(([title, words]) => (
        <HelpGroup
          key={title}
          title={title}
          entries={words.map((word) => [<Word key={word} word={word} />, lookUp(word)[2]])}
        />
      ))}
    </HelpSheet>
  );
}
