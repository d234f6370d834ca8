import './stepper.css';
import type { Frame } from '../../../shared/contract/frame.ts';
import { ACTORS } from '../../../shared/steps/step.ts';
import { useSessionState } from '../../store/session.ts';
import { Word } from '../../ui/Word.tsx';
import { ActorView } from './ActorView.tsx';
import { Countdown } from './Countdown.tsx';
import { Notices } from './Notices.tsx';
import { RunLog } from './RunLog.tsx';
import { OpenForm } from './StepForms.tsx';

/** Beside the tab's title, so that a held lock or an unknown commit shows from every tab. */
export function StepperCount() {
  const actors = useSessionState((state) => state.stepper?.state.actors);
  if (!actors) return null;
  if (ACTORS.some((name) => actors[name].disposition === 'unknown')) return <Word word="unknown" />;
  const [soonest] = ACTORS.flatMap((name) => {
    const until = actors[name].expiresAt;
    return until === null ? [] : [{ name, until }];
  }).sort((one, other) => one.until - other.until);
  return soonest ? <Countdown until={soonest.until} label={`${soonest.name}:`} /> : null;
}

export function StepperTab({ frame }: { frame: Frame }) {
  const view = useSessionState((state) => state.stepper);
  if (!view) return null;
  const { state, records } = view;
  return (
    <div className="stepper">
      {ACTORS.map((name) => (
        <ActorView
          key={name}
          name={name}
          armed={state.armed}
          actor={state.actors[name]}
          last={records.findLast(({ actor, step }) => actor === name && step !== 'notice' && step !== 'extend')}
        />
      ))}
      <RunLog records={records} ownSql={Boolean(state.ownSql.enqueue ?? state.ownSql.claim)} />
      <Notices frame={frame} view={view} />
      {/* Escape closes the dialog, and must not reach the panel, which would take it to leave. */}
      <div role="none" className="forms" onKeyDown={(event) => event.stopPropagation()}>
        <OpenForm frame={frame} ownSql={state.ownSql} />
      </div>
    </div>
  );
}
