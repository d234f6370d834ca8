import { Check, Circle, CircleDot } from 'lucide-react';
import { useLayoutEffect } from 'react';
import { create } from 'zustand';
import type { Frame } from '../../../shared/contract/frame.ts';
import type { LabAction, LabStatus } from '../../../shared/contract/lab.ts';
import { useSession, useSessionState } from '../session/store.ts';
import { ACTION_LABELS } from './actions.ts';
import { LESSONS, STAGES } from './lessons.ts';
import { advance, type Progress, stepOf } from './path.ts';

/** By session, so that a look at another tab does not lose the place. */
const useProgress = create<Record<string, Progress>>(() => ({}));
const NOT_BEGUN: Progress = { trial: null, actionAt: null };

type Props = { lab: LabStatus; rows: Frame['rows']; act(action: LabAction): void };

export function Guide({ lab, rows, act }: Props) {
  const { sessionId } = useSession();
  const progress = advance(
    useProgress((all) => all[sessionId] ?? NOT_BEGUN),
    lab,
  );
  useLayoutEffect(() => useProgress.setState({ [sessionId]: progress }), [sessionId, progress]);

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
  const restart = () => useProgress.setState({ [sessionId]: { ...progress, trial: null } });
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
