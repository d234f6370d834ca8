import type { Frame } from '../../../shared/contract/frame.ts';
import type { StepperView } from '../../../shared/contract/stepper.ts';
import type { Notice as StepNotice } from '../../../shared/steps/state.ts';
import { useZonedText } from '../../store/time.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { whyUnarmed } from './ArmSwitch.tsx';
import { useDesk, useDeskState } from './desk.ts';

function Offered({ notice: { message, offer }, onSettle }: { notice: StepNotice; onSettle?(): void }) {
  const desk = useDesk();
  return (
    <Notice tone="warning" onDismiss={onSettle}>
      <span>{message}</span>
      {offer && (
        <button
          type="button"
          onClick={() => {
            onSettle?.();
            desk.take(...offer.steps);
          }}
        >
          {offer.label}
        </button>
      )}
    </Notice>
  );
}

/** Below the actors, so that a notice never moves a button from under the pointer. */
export function Notices({ frame, view: { state, records } }: { frame: Frame; view: StepperView }) {
  const desk = useDesk();
  const zoned = useZonedText();
  const error = useDeskState((held) => held.error);
  const settled = useDeskState((held) => held.settled);
  // The standing warning already speaks of live workers.
  const latest = records.findLast(({ notice }) => notice && notice.code !== 'live-workers');
  return (
    <section className="step-notices" aria-label="Notices">
      {error && <Notice onDismiss={() => desk.complain(null)}>{zoned(error)}</Notice>}
      {state.armed && latest?.notice && latest !== settled && (
        <Offered notice={latest.notice} onSettle={() => desk.store.setState({ settled: latest })} />
      )}
      {state.armed && state.warning && <Offered notice={state.warning} />}
      {!state.armed && !frame.info.passive && (
        <div className="notice unarmed">
          <p>
            <span>
              <strong>Read-only.</strong> Once armed, your steps lock and change rows in{' '}
              <strong>{frame.info.database}</strong>. Nothing commits until you commit.
            </span>
            <button type="button" className="primary" onClick={() => desk.arm(true)}>
              Arm writes
            </button>
          </p>
        </div>
      )}
      {frame.info.passive && !error && <Notice tone="warning">{whyUnarmed(frame)}</Notice>}
    </section>
  );
}
