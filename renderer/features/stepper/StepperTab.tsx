import './stepper.css';
import type { Frame } from '../../../shared/contract/frame.ts';
import { ACTORS } from '../../../shared/steps/step.ts';
import { useSessionState } from '../../store/session.ts';
import { Tabs } from '../../ui/Tabs.tsx';
import { Word } from '../../ui/Word.tsx';
import { ActorView } from './ActorView.tsx';
import { Breakpoints, PAUSE_ENDS } from './Breakpoints.tsx';
import { Countdown } from './Countdown.tsx';
import { Notices } from './Notices.tsx';
import { RunLog } from './RunLog.tsx';
import { OpenForm } from './StepForms.tsx';
import { useStepper, useStepperState } from './store.ts';

const SIDES = [
  { id: 'run' as const, content: 'Run' },
  { id: 'breakpoints' as const, content: 'Breakpoints' },
];

/** Beside the tab's title, so that a held lock or an unknown commit shows from every tab. */
export function StepperCount() {
  const actors = useSessionState((state) => state.stepper?.state.actors);
  const breakpoints = useSessionState((state) => state.stepper?.state.breakpoints);
  if (!actors) return null;
  if (breakpoints?.expiresAt && breakpoints.pauses.length > 0)
    return <Countdown until={breakpoints.expiresAt} label="paused:" title={PAUSE_ENDS} />;
  if (ACTORS.some((name) => actors[name].disposition === 'unknown')) return <Word word="unknown" />;
  const [soonest] = ACTORS.flatMap((name) => {
    const until = actors[name].expiresAt;
    return until === null ? [] : [{ name, until }];
  }).sort((one, other) => one.until - other.until);
  return soonest ? <Countdown until={soonest.until} label={`${soonest.name}:`} /> : null;
}

export function StepperTab({ frame }: { frame: Frame }) {
  const view = useSessionState((state) => state.stepper);
  const { store } = useStepper();
  const chosen = useStepperState(({ side }) => side);
  if (!view) return null;
  const { state, records } = view;
  const side = chosen ?? (state.breakpoints.tapped ? 'breakpoints' : 'run');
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
      <div className="stepper-side">
        <Tabs label="Beside the steps" tabs={SIDES} active={side} onChange={(side) => store.setState({ side })} />
        {side === 'run' ? (
          <RunLog records={records} ownSql={Boolean(state.ownSql.enqueue ?? state.ownSql.claim)} />
        ) : (
          <Breakpoints frame={frame} view={view} />
        )}
      </div>
      <Notices frame={frame} view={view} />
      {/* Escape closes the dialog, and must not reach the panel, which would take it to leave. */}
      <div role="none" className="forms" onKeyDown={(event) => event.stopPropagation()}>
        <OpenForm frame={frame} ownSql={state.ownSql} />
      </div>
    </div>
  );
}
