import { quoteName } from '../../../quote.ts';
import { currentLife } from '../../../workers/worker.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import { allLives, idsOf } from '../wake/common.ts';
import { PROMPT_MS } from '../wake/released-late.ts';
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

export const channelMismatch: Rule = {
  code: 'channel-mismatch',
  seen: 'snapshot',
  check(situation) {
    const blind = unlisted(situation);
    if (blind) return blind;
    const { workers, activity } = situation;
    const triggers = triggerChannels(situation);
    const listeners = listenersHere(situation);
    const rung = [...(triggers?.names ?? []), ...heardChannels(situation)];
    if ([...listeners, ...allLives(situation)].some(hearsAnyOf(rung))) {
      return pass('A listener was seen on a channel that is rung.', 'inferred');
    }
    if (!triggers) return unknown('No triggers have been read to compare the listeners with.');
    if (triggers.computed) return unknown('A trigger computes its channel as it runs, so the name cannot be read.');
    if (triggers.names.length === 0) return unknown('No trigger names a channel; producers may ring by themselves.');
    if (
      listeners.some(({ channels }) => [...channels].some((name) => rung.some((other) => differsInCase(name, other))))
    ) {
      return unknown('The names differ only in letter case; see channel-case.');
    }
    const known = workers.connected.map(currentLife).filter((life) => listeners.includes(life));
    const suspects = known.length > 0 ? known : listeners;
    if (suspects.length === 0 || (known.length === 0 && possibleListeners(situation).length > 0))
      return noChannelsSeen(situation);
    const last = activity.pickups.at(-1);
    if (neglected(situation, 0).length === 0 && last?.exact && last.at - (last.readyAt ?? 0) < PROMPT_MS) {
      return unknown("No listener is seen on the trigger's channel, yet the last job was picked up at once.");
    }
    const jobs = neglected(situation);
    return {
      status: 'warn',
      basis: 'inferred',
      // A job from before Doorbell listened may have been rung by its producer.
      quiet: known.length === 0 || !jobs.some(({ row }) => row.verdict?.wake === 'no-hint'),
      summary: `The trigger rings ${nameList(triggers.names)}, but listeners are seen only on other channels.`,
      evidence: [...suspects.slice(0, 5).map(seenListening), 'Producers may ring those by themselves.'],
      remedy: `${triggers.names.map((name) => `LISTEN ${quoteName(name)};`).join(' ')} -- in the worker; or change the trigger`,
      jobs: idsOf(jobs),
    };
  },
};
