import { pass, type Rule } from '../../check.ts';
import { linkLabel, unscanned, withoutLooks } from './common.ts';

export const noInspectionAfterReconnect: Rule = {
  code: 'no-inspection-after-reconnect',
  seen: 'tap',
  check(situation) {
    const blind = withoutLooks(situation);
    if (blind) return blind;
    const found = unscanned(situation).find(({ link, lookedFirst }) => link.lostAt !== null && !lookedFirst);
    if (!found) return pass('No worker has reconnected without looking at the queue.');
    return {
      status: 'warn',
      basis: 'observed',
      summary: `${linkLabel(found.link)} listens again after a reconnect, but has not looked at the queue. A job committed in the gap is missed.`,
      evidence: found.evidence,
      remedy: 'After every reconnect, LISTEN and then drain: hints sent in the gap are gone.',
      jobs: [],
    };
  },
};
