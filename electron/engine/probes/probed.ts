import type { Probed } from '../../../shared/evidence/survey.ts';
import { causeOf } from '../postgres/errors.ts';

/** One probe's failure leaves the others standing, and makes its own checks `unknown`. */
export function probed<Value>(answer: Promise<Value>): Promise<Probed<Value>> {
  return answer.then(
    (value) => ({ value }),
    (error) => ({ failure: causeOf(error) }),
  );
}
