import type { View } from '../../../shared/contract/frame.ts';
import { Ledger } from '../../../shared/ledger/ledger.ts';

export const SQL = { listen: 'LISTEN "til_jobs"', inspect: 'SELECT id FROM jobs' };

export function viewOf(view: Partial<View> = {}, range: View['ranges']['rows'] = { from: 'follow', count: 300 }): View {
  const ranges = { hints: range, rows: range, actions: range };
  return { revision: 1, ranges, filter: '', paused: false, selected: null, ...view };
}

const PROFILE = {
  key: { column: 'id', type: 'integer' },
  newest: 'key',
  fields: {},
  channels: ['til_jobs'],
  payload: 'id',
  promise: { on: ['insert'], sameTransaction: false },
};
const TIMES = { createdAt: null, dueAt: null, pickedUpAt: null, finishedAt: null };

/** A real ledger, listening on an empty table, and the evidence that moves it. */
export function listeningLedger(capacity = {}) {
  const ledger = new Ledger(capacity);
  let seq = 0;
  const story = {
    ledger,
    onChanges: (_changes) => {},
    tell: (fact) => story.onChanges(ledger.apply({ ...fact, seq: ++seq, at: seq * 1000 })),
    hint: (payload: string, key: string | null = null) =>
      story.tell({ type: 'hint', channel: 'til_jobs', payload, pid: 7, key }),
    /** `states` maps ids to their state, or to fields of their row. */
    inspect(states: Record<string, string> = {}, missing: string[] = []) {
      story.tell({ type: 'inspection-started', cause: 'hint', scope: 'full' });
      const rows = Object.entries(states).map(([id, state]) => ({
        ...TIMES,
        id,
        state,
        status: state,
        preview: `Job ${id}`,
        version: seq,
        holder: null,
        ...(typeof state === 'object' && state),
      }));
      const standing = { rowSecurity: false, mayUpdate: true, partial: null, reach: { head: true } };
      story.tell({
        type: 'inspection-ended',
        serverTime: seq * 1000,
        nextTransaction: seq,
        rows,
        missing,
        ...standing,
      });
    },
    failInspection() {
      story.tell({ type: 'inspection-started', cause: 'hint', scope: 'full' });
      story.tell({ type: 'inspection-failed', denied: true, reason: 'permission denied for table jobs' });
    },
    register() {
      story.tell({ type: 'registered', registration: seq, pid: 7, channels: ['til_jobs'] });
      story.tell({ type: 'phase', phase: 'listening' });
    },
    gap() {
      story.tell({ type: 'phase', phase: 'lost', reason: 'cut' });
      story.register();
    },
  };
  story.tell({ type: 'profile', profile: PROFILE });
  story.register();
  story.inspect();
  return story;
}
