import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { FindingItem } from '../../../shared/contract/diagnosis.ts';
import type { TimelineView } from '../../../shared/contract/timeline.ts';
import type { Session } from '../session/store.ts';

export const FEW_WORKER_LANES = 3;
const FIRST_VIEW: TimelineView = { span: null, end: null, buckets: 150, workerLanes: FEW_WORKER_LANES };
const JUMP_SPAN_MS = 30_000;

export const useCollapsed = create(persist(() => ({ collapsed: false }), { name: 'doorbell.timeline', version: 1 }));

export function changeTimeline(session: Session, change: Partial<TimelineView>): void {
  session.changeView({ timeline: { ...FIRST_VIEW, ...session.store.getState().view.timeline, ...change } });
}

/** For other features: opens the timeline, centred on a time on Doorbell's clock. */
export function showInTimeline(session: Session, at: number, span = JUMP_SPAN_MS): void {
  useCollapsed.setState({ collapsed: false });
  changeTimeline(session, { span, end: at + span / 2 });
}

/** Shows where a finding began, and opens it in the panel. */
export function showFinding(session: Session, { code, firstAt }: FindingItem): void {
  showInTimeline(session, firstAt);
  session.store.setState({ visited: code });
  session.openFinding(code);
}
