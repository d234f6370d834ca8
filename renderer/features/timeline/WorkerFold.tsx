import { MOST_WORKER_LANES, type TimelineFrame } from '../../../shared/contract/timeline.ts';
import { useSession } from '../../store/session.ts';
import { changeTimeline, FEW_WORKER_LANES } from '../../store/timeline.ts';

/** Stands in for the workers that have no lane. */
export function WorkerFold({ timeline: { workers, folded } }: { timeline: TimelineFrame }) {
  const session = useSession();
  const unfolded = workers.length > FEW_WORKER_LANES;
  if (workers.length > 0 && folded.workers === 0 && !unfolded) return null;
  const toggle = () => changeTimeline(session, { workerLanes: unfolded ? FEW_WORKER_LANES : MOST_WORKER_LANES });
  return (
    <div className="lane-row fold">
      <div className="lane-name">{workers.length === 0 && 'Workers'}</div>
      <div className="line">
        {workers.length === 0 && 'none seen listening'}
        {folded.workers > 0 && <span>{folded.workers} more workers</span>}
        {folded.withGaps > 0 && <span className="warning">{folded.withGaps} with a gap here</span>}
        {workers.length > 0 && (
          <button type="button" className="quiet" onClick={toggle}>
            {unfolded ? 'Show fewer' : 'Show more'}
          </button>
        )}
      </div>
    </div>
  );
}
