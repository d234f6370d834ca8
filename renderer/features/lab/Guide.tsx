import { Check, Circle, CircleDot } from 'lucide-react';
import { useEffect, useLayoutEffect, useRef } from 'react';
import type { Frame } from '../../../shared/contract/frame.ts';
import type { LabAction, LabStatus } from '../../../shared/contract/lab.ts';
import { useSessionState } from '../../store/session.ts';
import { ACTION_LABELS } from './actions.ts';
import { LESSONS, STAGES } from './lessons.ts';
import { advance, stepOf } from './path.ts';
import { useLab } from './store.ts';

type Props = { lab: LabStatus; rows: Frame['rows']; act(action: LabAction): void };

export function Guide({ lab, rows, act }: Props) {
  const { progress: before, remember } = useLab();
  const progress = advance(before, lab);
  useLayoutEffect(() => {
    if (progress !== before) remember({ progress });
  });
  // The lab opens for its guide, so Enter starts it. The focus is not taken from a control that has it.
  const next = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (!document.activeElement?.closest('main')) next.current?.focus();
  }, []);

  const job = progress.trial?.job ?? '';
  const heard = rows.items.some((row) => row.kind === 'row' && row.id === job && row.verdict?.wake === 'named');
  const diagnosed = useSessionState(({ findings }) =>
    findings.list.some(
      ({ code, jobs, jobCount, active }) =>
        code === 'missed-in-worker-gap' && active && (jobs.includes(job) || jobCount > jobs.length),
    ),
  );
  const { stage, title, text, action, tone } = LESSONS[stepOf(progress, lab)]({
    job,
    heard,
    diagnosed,
    rescans: !lab.worker.forgetsToRescan,
  });
  const restart = () => remember({ progress: { ...progress, trial: null } });
  const finished = stage === STAGES.length;

  return (
    <section className="guide scroll" aria-label="See a missed wake">
      <ol>
        {STAGES.map((name, index) => (
          <li key={name} className="word" aria-current={index === stage ? 'step' : undefined}>
            {index < stage ? <Check /> : index === stage ? <CircleDot /> : <Circle />}
            {name}
          </li>
        ))}
      </ol>
      <h3 className={tone} aria-live="polite">
        {title}
      </h3>
      <p>{text}</p>
      <button
        ref={next}
        type="button"
        className="primary"
        aria-disabled={!action && !finished}
        onClick={() => (action ? act(action) : finished && restart())}
      >
        {action ? ACTION_LABELS[action] : finished ? 'Start again' : 'Waiting…'}
      </button>
    </section>
  );
}
