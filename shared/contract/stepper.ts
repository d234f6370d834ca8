import { z } from 'zod';
import type { InsertColumn, StepperState, StepRecord } from '../steps/state.ts';
import { stepSchema } from '../steps/step.ts';
import { inSession } from './in-session.ts';

const statement = z.string().max(100_000).optional();

export const stepperRequestSchemas = {
  'stepper.arm': inSession.extend({ armed: z.boolean(), typedName: z.string().max(10_000).optional() }),
  'stepper.run': inSession.extend({ step: stepSchema }),
  'stepper.preview': inSession.extend({ step: stepSchema }),
  'stepper.columns': inSession,
  'stepper.ownSql': inSession.extend({ enqueue: statement, claim: statement }),
};

export interface StepPreview {
  refusal: string | null;
  sql: string[];
}

export interface StepperOutputs {
  'stepper.run': StepRecord;
  'stepper.preview': StepPreview;
  'stepper.columns': InsertColumn[];
}

export interface StepperUpdate {
  state: StepperState;
  /** The records that this window has not been sent. */
  added: StepRecord[];
  /** How many records the stepper holds now. */
  held: number;
}

export interface StepperView {
  state: StepperState;
  records: StepRecord[];
}

export function applyStepperUpdate(view: StepperView | null, { state, added, held }: StepperUpdate): StepperView {
  const known = view?.records ?? [];
  if (added.length === 0 && known.length === held) return { state, records: known };
  const records = [...known, ...added];
  return { state, records: records.slice(records.length - held) };
}
