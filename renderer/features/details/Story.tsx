import type { StoryStep } from '../../../shared/contract/diagnosis.ts';
import { oneLine } from '../../ui/format.ts';
import { Time } from '../preferences/Time.tsx';

export function Story({ steps }: { steps: StoryStep[] }) {
  return (
    <section aria-label="Story">
      <dl className="story">
        {steps.map(({ name, value, note }) => (
          <div key={name}>
            <dt className="muted">{name}</dt>
            <dd>{typeof value === 'number' ? <Time at={value} /> : oneLine(value)}</dd>
            <dd className="muted">{note}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
