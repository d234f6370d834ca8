import { LIMITS } from '../../../limits.ts';
import { quoteName } from '../../../quote.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import { clipped, listenersHere, triggerChannels } from './channels.ts';
import { connectionLabel, unlisted } from './common.ts';

export const channelTooLong: Rule = {
  code: 'channel-too-long',
  seen: 'snapshot',
  check(situation) {
    const triggers = triggerChannels(situation);
    const uses = [
      ...(triggers?.names ?? []).map((name) => ({ name, by: 'A trigger rings' })),
      ...listenersHere(situation).flatMap((life) =>
        [...life.channels].map((name) => ({ name, by: `${connectionLabel(life)} ran LISTEN on` })),
      ),
    ];
    const long = uses.filter(({ name }) => clipped(name) !== name);
    if (long.length === 0) {
      if (situation.ledger.profile && !triggers) return unknown("The table's triggers have not been read.");
      if (triggers?.computed)
        return unknown('A trigger computes its channel as it runs, so the length cannot be read.');
      if (uses.length === 0) return unknown('No trigger or listener is seen to name a channel.');
      return unlisted(situation) ?? pass(`Every channel name seen fits in ${LIMITS.channelBytes} bytes.`);
    }
    return {
      status: 'warn',
      basis: 'observed',
      // LISTEN and NOTIFY cut alike, so the bell may work.
      quiet: true,
      summary: `A channel name is longer than ${LIMITS.channelBytes} bytes: LISTEN and NOTIFY cut it, and pg_notify fails with 22023.`,
      evidence: long
        .slice(0, 5)
        .map(
          ({ name, by }) =>
            `${by} a name of ${new TextEncoder().encode(name).length} bytes, which cuts to ${quoteName(clipped(name))}.`,
        ),
      remedy: 'Shorten or hash the name on both sides, or use one channel with the queue name as the payload.',
      jobs: [],
    };
  },
};
