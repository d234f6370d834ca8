import type { StepRecord } from '../../../shared/steps/state.ts';
import type { Step } from '../../../shared/steps/step.ts';
import { Snippet } from '../../ui/Copy.tsx';
import { oneLine } from '../../ui/format.ts';
import { jsonLines } from '../../ui/json-lines.ts';
import { Dialog } from './Dialog.tsx';
import { useDesk } from './desk.ts';

const laidOut = (row: string) =>
  jsonLines(row)
    ?.map(({ depth, key, value }) => `${'  '.repeat(Math.min(depth, 16))}${key}${value}`)
    .join('\n') ?? row;

export function Confirmation({ step, refusal }: { step: Step; refusal: StepRecord }) {
  const desk = useDesk();
  return (
    <Dialog
      title="Finish without running the handler?"
      action={`Yes, ${step.step}`}
      onSubmit={() => void desk.run({ ...step, confirmed: true })}
    >
      <p>{refusal.message}</p>
      <div className="fields scroll">
        {refusal.confirm?.rows.map(({ id, json }) => (
          <div key={id}>
            <p className="muted">
              Job <code>{oneLine(id)}</code> before it was claimed
            </p>
            <Snippet what="the row" text={laidOut(json)} />
          </div>
        ))}
      </div>
      <p className="muted">Nothing is committed until {step.actor} commits.</p>
    </Dialog>
  );
}
