import { tableLabel } from '../../../profiles/profile.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import { count, jobsThat } from '../../wording.ts';
import { idsOf } from '../wake/common.ts';
import { given, silentRows, stuckJobs, triggerLabel } from './common.ts';
import { createRing } from './remedies.ts';

export const triggerMissing: Rule = {
  code: 'trigger-missing',
  seen: 'snapshot',
  check: given(['triggers'], ({ triggers }, situation, profile) => {
    const ringing = triggers.filter(({ onInsert, rings }) => onInsert && rings.length > 0);
    const silent = silentRows(situation).map(({ id }) => id);
    const remedy = createRing(situation, profile, 'INSERT');
    const silence = `${count(silent.length, 'new job')} came with no hint while Doorbell listened.`;
    if (ringing[0] && ringing.every(({ onParent, perRow }) => onParent && !perRow)) {
      return {
        status: 'warn',
        basis: 'inferred',
        quiet: silent.length === 0,
        summary: `The trigger ${triggerLabel(ringing[0])} misses inserts made directly into a partition.`,
        evidence: [
          'It fires per statement, and partitions inherit only row triggers.',
          ...(silent.length > 0 ? [silence] : []),
        ],
        remedy,
        jobs: silent,
      };
    }
    if (ringing[0]) return pass(`The trigger ${triggerLabel(ringing[0])} notifies on insert.`);

    if (profile.promise.byProducer || profile.promise.on.length === 0) {
      if (silent.length === 0) return pass('This queue needs no trigger to ring.', 'inferred');
      return {
        status: 'warn',
        basis: 'inferred',
        summary: `${jobsThat(silent.length, 'seems', 'seem')} to have been inserted past the call that rings.`,
        evidence: [silence, 'This queue has no trigger, so a plain INSERT is silent.'],
        remedy: "Enqueue through the queue's own call or function.",
        jobs: silent,
      };
    }

    const absent = `No insert trigger on ${tableLabel(profile)} is seen to notify`;
    if (situation.ledger.totals.hints > 0) {
      return silent.length === 0
        ? pass('Hints arrive without a trigger that notifies, so something else rings.', 'inferred')
        : unknown(`${absent}; something else rings, but not for every job.`, remedy);
    }
    const stuck = idsOf(stuckJobs(situation).filter(({ delayed, row }) => !delayed && !row.fact.unowed));
    if (silent.length + stuck.length === 0) {
      return unknown(`${absent}. Producers may notify by themselves, and no job came to show it.`);
    }
    const indirect = triggers.some(({ onInsert }) => onInsert);
    return {
      status: silent.length > 0 && !indirect ? 'fail' : 'warn',
      basis: 'inferred',
      quiet: silent.length === 0,
      summary: `${absent}, and ${silent.length > 0 ? 'nothing else rang for new jobs' : `${jobsThat(stuck.length, 'is', 'are')} waiting`}.`,
      evidence: [
        silent.length > 0
          ? silence
          : 'They came before Doorbell listened, so their producers may have notified by themselves.',
        ...(indirect ? ['Another insert trigger may call a function that notifies.'] : []),
      ],
      remedy,
      jobs: silent.length > 0 ? silent : stuck,
    };
  }),
};
