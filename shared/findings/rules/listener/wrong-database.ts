import { quoteName } from '../../../quote.ts';
import { matches } from '../../../workers/marks.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import { idsOf } from '../wake/common.ts';
import { hearsAnyOf, nameList, noChannelsSeen } from './channels.ts';
import { answerOf, connectionLabel, MARK_IT, neglected, possibleListeners, unlisted } from './common.ts';

export const wrongDatabase: Rule = {
  code: 'wrong-database',
  seen: 'snapshot',
  check(situation) {
    const blind = unlisted(situation);
    if (blind) return blind;
    const { workers, channels, survey, ledger } = situation;
    if (workers.connected.length > 0) return pass('A worker is seen in this database.', 'inferred');
    const elsewhere = workers.present.filter(({ latest }) => !latest.here).filter(hearsAnyOf(channels));
    const marked = elsewhere.filter(({ latest }) => workers.marks.some((mark) => matches(mark, latest)));
    const [first] = [...marked, ...elsewhere];
    if (!first) return noChannelsSeen(situation);
    const jobs = neglected(situation, 0);
    const unanswered = jobs.length > 0 || (!ledger.profile && ledger.totals.hints > 0);
    const mayBeServed = workers.workers.length > 0 || possibleListeners(situation).length > 0;
    if (marked.length === 0 && (mayBeServed || !unanswered)) {
      return unknown("This channel has a listener in another database, which may be another deployment's.", MARK_IT);
    }
    const database = answerOf(survey?.server.state)?.database;
    const here = database === undefined ? 'this database' : `database ${quoteName(database)}`;
    return {
      status: 'warn',
      basis: 'inferred',
      // Only the user can say that a listener elsewhere is meant for this queue.
      quiet: marked.length === 0 || mayBeServed || neglected(situation).length === 0,
      summary: `A listener is seen in database ${quoteName(first.latest.database)}, and none in ${here}. Hints do not cross databases.`,
      evidence: [
        ...(marked.length > 0 ? marked : elsewhere)
          .slice(0, 5)
          .map(
            (life) =>
              `${connectionLabel(life)} was seen to LISTEN to ${nameList(life.channels)} in ${quoteName(life.latest.database)}.`,
          ),
        'It may belong to another deployment that shares the server and the channel name.',
      ],
      remedy: `Connect the worker's listener to ${here}, where the jobs are committed.`,
      jobs: idsOf(jobs),
    };
  },
};
