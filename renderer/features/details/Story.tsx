import type { StoryStep } from '../../../shared/contract/diagnosis.ts';
import { DatedTime } from '../../store/time.tsx';
import { oneLine } from '../../ui/format.ts';
import { TERMS } from '../../ui/vocabulary.ts';
import { Word } from '../../ui/Word.tsx';

export function Story({ steps }: { steps: StoryStep[] }) {
  return (
    <section aria-label="Story">
      <dl className="story">
        {steps.map(({ name, value, note }) => (
          <div key={name}>
            <dt className="muted">{name}</dt>
            <dd>{typeof value === 'number' ? <DatedTime at={value} /> : oneLine(value)}</dd>
            <dd className="muted">{note in TERMS ? <Word word={note} /> : note}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
