import { quoteName } from '../../../quote.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import { idsOf } from '../wake/common.ts';
import {
  differsInCase,
  heardChannels,
  hearsAnyOf,
  listenersHere,
  nameList,
  noChannelsSeen,
  seenListening,
  triggerChannels,
} from './channels.ts';
import { neglected, possibleListeners, unlisted } from './common.ts';

export const channelCase: Rule = {
  code: 'channel-case',
  seen: 'snapshot',
  check(situation) {
    const blind = unlisted(situation);
    if (blind) return blind;
    const triggers = triggerChannels(situation);
    const rung = [...new Set([...(triggers?.names ?? []), ...heardChannels(situation)])];
    const expected = rung.length > 0 ? rung : situation.channels;
    const listeners = listenersHere(situation);
    const hearsQueue = hearsAnyOf(expected);
    const deaf = listeners.filter((life) => !hearsQueue(life));
    const served = deaf.length < listeners.length;
    for (const channel of expected) {
      const astray = deaf.filter((life) => [...life.channels].some((name) => differsInCase(name, channel)));
      if (astray.length === 0) continue;
      const jobs = rung.length > 0 && !served ? neglected(situation) : [];
      const isFelt = jobs.length > 0 && possibleListeners(situation).length === 0;
      const source = triggers?.names.includes(channel)
        ? 'A trigger rings'
        : rung.length > 0
          ? 'Doorbell heard a hint on'
          : 'Doorbell was given the channel';
      return {
        status: isFelt ? 'fail' : 'warn',
        basis: 'inferred',
        quiet: !isFelt,
        summary: `A listener's channel differs from ${quoteName(channel)} only in letter case, which makes it another channel.`,
        evidence: [
          `${source} ${quoteName(channel)}.`,
          ...astray.slice(0, 5).map(seenListening),
          'LISTEN folds an unquoted name to lower case; pg_notify takes its string as it is.',
        ],
        remedy: `LISTEN ${quoteName(channel)}; -- in the worker, with the quotes`,
        jobs: idsOf(jobs),
      };
    }
    if (!served) return noChannelsSeen(situation);
    if (rung.length === 0)
      return unknown('No hint was heard, and no trigger names a channel, so the rung spelling is not known.');
    return pass(`A listener spells its channel as it is rung: ${nameList(expected)}.`, 'inferred');
  },
};
