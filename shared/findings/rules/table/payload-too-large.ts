import { pass, type Rule } from '../../check.ts';
import { given } from './common.ts';
import { carrierLine, carriers, replaceCarriers } from './payloads.ts';

export const payloadTooLarge: Rule = {
  code: 'payload-too-large',
  seen: 'risk',
  check: given(['triggers'], ({ triggers }, situation, profile) => {
    const found = carriers(triggers, profile).filter(({ ring }) => !ring.bounded);
    if (found.length === 0) return pass('No trigger is seen to send a payload that grows with the job.', 'inferred');
    return {
      status: 'warn',
      basis: 'inferred',
      quiet: true,
      summary: 'A job whose payload reaches 8,000 bytes fails to enqueue.',
      evidence: [
        ...found.map(carrierLine),
        'Only the producer and the server log see the error, 22023. The stored rows prove nothing: they are the ones that fitted.',
      ],
      remedy: replaceCarriers(found, situation, profile),
      jobs: [],
    };
  }),
};
