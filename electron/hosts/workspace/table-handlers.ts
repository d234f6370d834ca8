import type { History, HistoryRange, ScanCost } from '../../../shared/contract/history.ts';
import type { AppEvent, Input } from '../../../shared/contract/requests.ts';
import { watchedHistory } from '../../../shared/history/watched.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { UserError } from '../../../shared/user-error.ts';
import { HistoryReader } from '../../engine/history/history-reader.ts';
import type { Workspace } from './workspace.ts';

/** One window's browsing. It has at most one list and one export under way in each session. */
export function browseHandlers(workspace: Workspace, send: (event: AppEvent) => void) {
  const underWay = new Map<string, AbortController>();
  const slotOf = ({ sessionId, purpose }: Input<'browse.cancel'>) => `${purpose} ${sessionId}`;

  function tableOf(sessionId: string) {
    const { browser, session } = workspace.tab(sessionId);
    const { profile } = session.ledger;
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
      return browser.detail(profile, id);
    },
  };

  return {
    handlers,
    cancelAll() {
      for (const call of underWay.values()) call.abort();
    },
  };
}

/** A plot of what has been read so far is sent at most this often. */
const PARTIAL_EVERY_MS = 400;

/** One window's History. It has at most one read under way in each session. */
export function historyHandlers(workspace: Workspace, send: (event: AppEvent) => void) {
  const underWay = new Map<string, AbortController>();
  const readers = new WeakMap<Profile, HistoryReader>();
  const shown = new WeakMap<object, History>();
  const stateOf = (sessionId: string) => (workspace.replay(sessionId) ?? workspace.tab(sessionId).session).state;

  function watched(sessionId: string, range: HistoryRange): History {
    const replay = workspace.replay(sessionId);
    if (!replay) stateOf(sessionId).diagnosis.review(Date.now());
    return watchedHistory(stateOf(sessionId), range, replay?.ended);
  }

  async function fromTable({ sessionId, callId, range, allowScan }: Input<'history.read'>, call: AbortController) {
    const { browser, session } = workspace.tab(sessionId);
    const { ledger, diagnosis } = session;
    const { profile } = ledger;
    if (!profile) throw new UserError('No table is chosen; connect with a job table to see its history.');
    const reader = readers.get(profile) ?? new HistoryReader(browser, profile);
    readers.set(profile, reader);
    let scan: ScanCost | undefined;
    let sentAt = Number.NEGATIVE_INFINITY;
    const history = await reader.read(
      { range, plotted: true, watched: () => diagnosis.waits.evidence() },
      {
        signal: call.signal,
        onScan(cost) {
          if (allowScan) return;
          scan = cost;
          call.abort();
        },
        onProgress(progress, soFar) {
          const partial = performance.now() - sentAt >= PARTIAL_EVERY_MS ? soFar() : null;
          if (partial?.queues.length) sentAt = performance.now();
          send({ type: 'history', callId, progress, history: partial });
        },
      },
    );
    return scan ? { scan } : { history };
  }

  return {
    handlers: {
      'history.read': async (input: Input<'history.read'>) => {
        const { sessionId, source, range } = input;
        const call = new AbortController();
        underWay.get(sessionId)?.abort();
        underWay.set(sessionId, call);
        const answer = source === 'watched' ? { history: watched(sessionId, range) } : await fromTable(input, call);
        if (answer.history?.complete) shown.set(stateOf(sessionId), answer.history);
        return answer;
      },
      'history.cancel': ({ sessionId }: Input<'history.cancel'>) => underWay.get(sessionId)?.abort(),
    },
    /** What History last showed, for a report. */
    shown: (sessionId: string) => shown.get(stateOf(sessionId)),
    cancelAll() {
      for (const call of underWay.values()) call.abort();
    },
  };
}
