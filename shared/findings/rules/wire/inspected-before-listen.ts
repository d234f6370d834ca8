import { pass, type Rule } from '../../check.ts';
import { linkLabel, unscanned, withoutLooks } from './common.ts';

export const inspectedBeforeListen: Rule = {
  code: 'inspected-before-listen',
  seen: 'tap',
  check(situation) {
    const blind = withoutLooks(situation);
    if (blind) return blind;
    const found = unscanned(situation).find(({ lookedFirst }) => lookedFirst);
    if (!found) return pass('No worker has looked at the queue only before its LISTEN.');
    return {
      status: 'warn',
      basis: 'observed',
      summary: `${linkLabel(found.link)} looked at the queue before its LISTEN committed, and not after. A job committed in between is missed.`,
      evidence: found.evidence,
      remedy: 'Wait for LISTEN to commit, and only then drain the queue.',
      jobs: [],
    };
  },
};
