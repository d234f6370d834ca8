import type { AppEvent, Input } from '../../../shared/contract/requests.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Session } from '../../engine/session/session.ts';

/** One window's browsing. It has at most one list and one export under way in each session. */
export function browseHandlers(sessionOf: (sessionId: string) => Session, send: (event: AppEvent) => void) {
  const underWay = new Map<string, AbortController>();
  const slotOf = ({ sessionId, purpose }: Input<'browse.cancel'>) => `${purpose} ${sessionId}`;

  function tableOf(sessionId: string) {
    const { browser, ledger } = sessionOf(sessionId);
    const { profile } = ledger;
    if (!profile) throw new UserError('No table is chosen; connect with a job table to browse it.');
    const fields = Object.entries(profile.fields).flatMap(([field, sql]) => (sql ? [field] : []));
    return { browser, profile, fields };
  }

  const handlers = {
    'browse.overview': async ({ sessionId }: Input<'browse.overview'>) => {
      const { browser, profile, fields } = tableOf(sessionId);
      return { ...(await browser.overview(profile)), fields };
    },
    'browse.page': async ({ sessionId, purpose, callId, ...request }: Input<'browse.page'>) => {
      const { browser, profile, fields } = tableOf(sessionId);
      const slot = slotOf({ sessionId, purpose });
      const call = new AbortController();
      underWay.get(slot)?.abort();
      underWay.set(slot, call);
      try {
        const page = await browser.page(profile, request, {
          signal: call.signal,
          onProgress: (progress) => call.signal.aborted || send({ type: 'browse', callId, progress }),
        });
        return { ...page, fields };
      } finally {
        if (underWay.get(slot) === call) underWay.delete(slot);
      }
    },
    'browse.cancel': (input: Input<'browse.cancel'>) => underWay.get(slotOf(input))?.abort(),
    'browse.job': async ({ sessionId, id }: Input<'browse.job'>) => {
      const { browser, profile } = tableOf(sessionId);
      return (await browser.detail(profile, id))?.job ?? null;
    },
  };

  return {
    handlers,
    cancelAll() {
      for (const call of underWay.values()) call.abort();
    },
  };
}
