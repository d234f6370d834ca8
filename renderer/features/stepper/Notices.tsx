import type { Frame } from '../../../shared/contract/frame.ts';
import type { StepperView } from '../../../shared/contract/stepper.ts';
import type { Notice as StepNotice } from '../../../shared/steps/state.ts';
import type { Step } from '../../../shared/steps/step.ts';
import { Notice } from '../../ui/Notice.tsx';
import { whyUnarmed } from './ArmSwitch.tsx';
import { oncePerPress, useStepper, useStepperState } from './store.ts';

function Offered({ notice: { message, offer }, onDismiss }: { notice: StepNotice; onDismiss?(): void }) {
  const stepper = useStepper();
  async function take(steps: Step[]) {
    for (const step of steps) {
      if (step.step === 'insert') return stepper.insert(step);
      if ((await stepper.run(step))?.outcome !== 'ok') return;
    }
  }
  return (
    <Notice tone="warning" onDismiss={onDismiss}>
      <span>{message}</span>
      {offer && (
        <button type="button" {...oncePerPress(() => take(offer.steps))}>
          {offer.label}
        </button>
      )}
    </Notice>
  );
}

/** Below the actors, so that a notice never moves a button from under the pointer. */
export function Notices({ frame, view: { state, records } }: { frame: Frame; view: StepperView }) {
  const stepper = useStepper();
  const error = useStepperState((held) => held.error);
  const dismissed = useStepperState((held) => held.dismissed);
  /** Dismissed, it stays away until another step gives the same kind of notice. */
  function dismissible(code: StepNotice['code'], current?: StepNotice | null) {
    const record = records.findLast(({ notice }) => notice?.code === code);
    const notice = current === undefined ? record?.notice : current;
    if (!record || !notice || dismissed.includes(record.number)) return null;
    return (
      <Offered notice={notice} onDismiss={() => stepper.store.setState({ dismissed: [...dismissed, record.number] })} />
    );
  }
  return (
    <section className="step-notices" aria-label="Notices">
      {error && <Notice onDismiss={() => stepper.showError(null)}>{error}</Notice>}
      {dismissible('may-be-stranded', state.stranded)}
      {state.armed && dismissible('taken-by-worker')}
      {state.armed && state.warning && state.breakpoints.pauses.length === 0 && <Offered notice={state.warning} />}
      {!state.armed && !frame.info.passive && (
        <div className="notice unarmed">
          <p>
            <span>
              <strong>Read-only.</strong> Once armed, your steps lock and change rows in{' '}
              <strong>{frame.info.database}</strong>. Nothing commits until you commit.
            </span>
            <button type="button" className="primary" onClick={() => stepper.arm(true)}>
              Arm writes
            </button>
          </p>
        </div>
      )}
      {frame.info.passive && !error && <Notice tone="warning">{whyUnarmed(frame)}</Notice>}
    </section>
  );
}
