import { tableLabel } from '../../../profiles/profile.ts';
import { quoteName } from '../../../quote.ts';
import { pass, type Rule } from '../../check.ts';
import { count } from '../../wording.ts';
import { grantee, grantStats, unlisted } from './common.ts';

export const noPrivilege: Rule = {
  code: 'no-privilege',
  seen: 'snapshot',
  check(situation) {
    const { workers, ledger } = situation;
    // A session with track_activities off is hidden too, but keeps its start time, and no grant would help.
    const hidden = workers.hidden.filter(({ latest }) => latest.startedAt === null);
    const denied = ledger.inspection?.disposition === 'denied' ? ledger.profile : null;
    const lacks = [];
    if (denied) {
      const [schema, table] = [denied.table.schema, denied.table.name].map(quoteName);
      lacks.push({
        what: `read ${tableLabel(denied)}`,
        seen: `The table was refused: ${ledger.inspection?.reason}.`,
        grant: `GRANT USAGE ON SCHEMA ${schema} TO ${grantee(situation)}; GRANT SELECT ON ${schema}.${table} TO ${grantee(situation)};`,
      });
    }
    if (hidden.length > 0) {
      const roles = [...new Set(hidden.map(({ latest }) => quoteName(latest.role)))].join(', ');
      lacks.push({
        what: "see who listens among other roles' connections",
        seen: `The statements, states and times of ${count(hidden.length, 'connection')} are hidden (${roles}).`,
        grant: grantStats(situation),
      });
    }
    if (lacks.length === 0)
      return unlisted(situation) ?? pass('No connection to this database is hidden from this role.');
    return {
      status: 'warn',
      basis: 'observed',
      quiet: true,
      summary: `Doorbell's role cannot ${lacks.map(({ what }) => what).join(', or ')}.`,
      evidence: lacks.map(({ seen }) => seen),
      remedy: lacks.map(({ grant }) => grant).join('\n'),
      jobs: [],
    };
  },
};
