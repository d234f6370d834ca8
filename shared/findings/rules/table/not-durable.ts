import type { WriterSetting } from '../../../evidence/table-survey.ts';
import { quoteName, quoteTable } from '../../../quote.ts';
import { pass, type Rule } from '../../check.ts';
import { given, settingLine } from './common.ts';

const OFF = ['off', 'false', 'no', '0'];

export const notDurable: Rule = {
  code: 'not-durable',
  seen: 'risk',
  check: given(['storage'], ({ storage: { unlogged, settings } }) => {
    const hasty = settings.filter(({ name, value }) => name === 'synchronous_commit' && OFF.includes(value));
    if (unlogged.length + hasty.length === 0) {
      return pass('The table is logged, and no default for a role or this database turns synchronous_commit off.');
    }
    return {
      status: 'warn',
      basis: 'observed',
      quiet: true,
      summary:
        unlogged.length > 0 ? 'A crash would empty the queue.' : 'A crash can lose the jobs committed just before it.',
      evidence: [
        ...unlogged.map(
          ({ schema, name }) => `${schema}.${name} is unlogged, so standbys have none of its rows either.`,
        ),
        ...hasty.map(settingLine),
      ],
      remedy: [
        ...(unlogged.length > 0 ? ['-- SET LOGGED rewrites the table, and locks it meanwhile.'] : []),
        ...unlogged.map((table) => `ALTER TABLE ${quoteTable(table)} SET LOGGED;`),
        ...hasty.map(restore),
      ].join('\n'),
      jobs: [],
    };
  }),
};

function restore({ role, database }: WriterSetting): string {
  const where = database === null ? '' : ` IN DATABASE ${quoteName(database)}`;
  return `ALTER ROLE ${role === null ? 'ALL' : quoteName(role)}${where} SET synchronous_commit = on;`;
}
