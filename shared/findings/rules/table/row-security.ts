import { tableLabel } from '../../../profiles/profile.ts';
import { quoteName, quoteTable } from '../../../quote.ts';
import { currentLife } from '../../../workers/worker.ts';
import { pass, type Rule } from '../../check.ts';
import { given } from './common.ts';

export const rowSecurity: Rule = {
  code: 'row-security',
  seen: 'snapshot',
  check: given(['rowSecurity'], ({ rowSecurity: { enabled, active, role, barred } }, { workers }, profile) => {
    if (!enabled) return pass('Row security is off.');
    if (!active && barred.length === 0) {
      return pass(
        'Row security spares this role, and every role that may claim has policies. What they let through is not tested.',
        'inferred',
      );
    }
    const listening = new Set(workers.connected.map((worker) => currentLife(worker).latest.role));
    const worker = barred.find((bar) => listening.has(bar.role));
    const table = tableLabel(profile);
    const needed = barred.length > 0 ? barred : [{ role, command: 'SELECT' }];
    return {
      status: 'warn',
      basis: 'observed',
      quiet: !worker,
      summary:
        active && !worker
          ? `Row security filters what this role sees of ${table}, so the queue may only look empty.`
          : `Row security keeps role "${(worker ?? barred[0])?.role}" from claiming any job in ${table}, with no error.`,
      evidence: [
        ...barred.map((bar) => `No policy lets role "${bar.role}" ${bar.command} a row.`),
        ...(active ? [`It applies to Doorbell's role, "${role}", so no count here is known to be complete.`] : []),
      ],
      remedy: [
        "-- Each policy opens every row to its role. Narrow USING, or use the table's owner or a BYPASSRLS role.",
        ...needed.map(
          ({ role: to, command }) =>
            `CREATE POLICY ${quoteName(`${command.toLowerCase()}_${to}`)} ON ${quoteTable(profile.table)} FOR ${command} TO ${quoteName(to)} USING (true);`,
        ),
      ].join('\n'),
      jobs: [],
    };
  }),
};
