import { carriesData } from '../../../profiles/payload.ts';
import { pass, type Rule } from '../../check.ts';
import { given } from './common.ts';
import { carrierLine, carriers, replaceCarriers } from './payloads.ts';

const HINTS_READ = 20;

export const payloadCarriesData: Rule = {
  code: 'payload-carries-data',
  seen: 'risk',
  check: given(['triggers'], ({ triggers }, situation, profile) => {
    const found = carriers(triggers, profile);
    const { hints } = situation.ledger;
    const heard = Array.from({ length: HINTS_READ }, (_, back) => hints.at(hints.length - 1 - back)).find(
      (hint) => hint && (hint.withheld?.carriesData || carriesData(hint.payload, profile)),
    );
    if (found.length === 0 && !heard)
      return pass("No trigger or recent hint is seen to carry a job's data.", 'inferred');
    return {
      status: 'warn',
      basis: 'inferred',
      quiet: true,
      summary: 'Hints carry job data, and any role that can connect to this database can listen to them.',
      evidence: [
        ...found.map(carrierLine),
        ...(heard ? [`A hint on ${heard.channel} held JSON with a field named like the job's value column.`] : []),
        'LISTEN needs no privilege, and row security does not apply to it.',
      ],
      remedy:
        found.length > 0
          ? replaceCarriers(found, situation, profile)
          : 'Have the producers send an id or an empty payload, and the workers read the row.',
      jobs: [],
    };
  }),
};
