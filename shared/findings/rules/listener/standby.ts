import { currentLife } from '../../../workers/worker.ts';
import { pass, type Rule } from '../../check.ts';
import { answerOf, connectionLabel, OWN_ROUTE, unsurveyed } from './common.ts';

export const standby: Rule = {
  code: 'standby',
  seen: 'snapshot',
  check(situation) {
    const { ledger, survey, workers } = situation;
    const state = answerOf(survey?.server.state);
    const ownRefused = ledger.listener.obstacle === 'standby';
    const refused = state?.standby
      ? workers.connected.map(currentLife).filter(({ latest }) => latest.kind === 'listen')
      : [];
    if (!ownRefused && refused.length === 0) {
      if (ledger.listener.pid !== null) return pass("Doorbell's listener is on a primary.");
      if (!state) return unsurveyed(situation, 'state');
      if (!state.standby) return pass('This server is a primary.');
    }
    return {
      status: refused.length > 0 ? 'fail' : 'warn',
      basis: 'observed',
      quiet: refused.length === 0,
      summary: 'This server is a standby: it shows the jobs, but refuses LISTEN and NOTIFY.',
      evidence: [
        'pg_is_in_recovery() is true.',
        ...refused.slice(0, 5).map((life) => `${connectionLabel(life)} last ran LISTEN here, which fails with 25006.`),
        ...(refused.length === 0 ? [OWN_ROUTE] : []),
      ],
      remedy: 'Point the listener at the primary, and treat an error from LISTEN as a failed connection.',
      jobs: [],
    };
  },
};
