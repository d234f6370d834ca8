import type { StepPreview } from '../../../shared/contract/stepper.ts';
import { SCROLLABLE } from '../../ui/scrollable.ts';

type Props = { id?: string; step: string; preview: StepPreview };

export function Preview({ id, step, preview: { refusal, sql } }: Props) {
  return (
    <section id={id} className="step-preview scroll" {...SCROLLABLE} aria-label="Before it runs">
      <p className="muted">
        <strong>{step}</strong>{' '}
        {refusal ? `is not permitted. ${refusal}` : sql.length > 0 ? 'would run' : 'has no SQL to show'}
      </p>
      <pre>{sql.join('\n')}</pre>
    </section>
  );
}
