import { expect } from 'vitest';
import { parseStep } from '../../shared/steps/script.ts';
import { watching } from './session.ts';
import { until } from './until.ts';

/** An armed session, with its stepper. */
export async function stepping(db, options = {}) {
  const watch = await watching(db, options);
  const { stepper } = watch;
  await stepper.arm(true);
  /** Runs lines in turn as a script would, and gives the last one's record. */
  const run = async (...lines) => {
    for (const line of lines.slice(0, -1)) expect(await stepper.run(parseStep(line))).toMatchObject({ outcome: 'ok' });
    return stepper.run(parseStep(lines.at(-1)));
  };
  /** Runs a line as the window would. */
  const ask = (line, more = {}) => stepper.run({ ...parseStep(line), ...more }, { ask: true });
  const record = (step) => until(() => stepper.records.find((each) => each.step === step));
  return { ...watch, run, ask, record };
}
