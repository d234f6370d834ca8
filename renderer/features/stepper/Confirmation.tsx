import { count } from '../../../shared/findings/wording.ts';
import type { StepRecord } from '../../../shared/steps/state.ts';
import type { Step } from '../../../shared/steps/step.ts';
import { Snippet } from '../../ui/Copy.tsx';
import { oneLine } from '../../ui/format.ts';
import { jsonLines } from '../../ui/json-lines.ts';
import { Dialog } from './Dialog.tsx';
import { useStepper } from './store.ts';

const laidOut = (row: string) =>
  jsonLines(row)
    ?.map(({ depth, key, value }) => `${'  '.repeat(Math.min(depth, 16))}${key}${value}`)
    .join('\n') ?? row;

export function Confirmation({ step, refusal }: { step: Step; refusal: StepRecord }) {
  const stepper = useStepper();
  const { total = 0, rows = [] } = refusal.confirm ?? {};
  const releases = step.step === 'release';
  return (
    <Dialog
      title={releases ? 'Release a job that may be live?' : 'Finish without running the handler?'}
      action={step.step === 'drain' ? `Yes, complete ${count(total, 'job')}` : `Yes, ${step.step}`}
      onSubmit={() => void stepper.run({ ...step, confirmed: true })}
    >
      <p>{refusal.message}</p>
      {total > rows.length && (
        <p className="muted">
          The first {rows.length} of {count(total, 'job')}:
        </p>
      )}
      <div className="fields scroll">
        {rows.map(({ id, json }) => (
          <div key={id}>
            <p className="muted">
              Job <code>{oneLine(id)}</code> {!releases && step.step !== 'drain' && 'before it was claimed'}
            </p>
            <Snippet what="the row" text={laidOut(json)} />
          </div>
        ))}
      </div>
      <p className="muted">Nothing is committed until {step.actor} commits.</p>
    </Dialog>
  );
}
