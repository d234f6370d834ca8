import './findings.css';
import { ChevronDown, ChevronRight, Crosshair, Radar } from 'lucide-react';
import { memo, useEffect, useRef, useState } from 'react';
import type { Finding } from '../../../shared/findings/finding.ts';
import { useChosenQueue, useIsReplay, useSession, useSessionState } from '../../store/session.ts';
import { GapSpan } from '../../store/time.tsx';
import { showInTimeline } from '../../store/timeline.ts';
import { Empty } from '../../ui/Empty.tsx';
import { formatCount, oneLine } from '../../ui/format.ts';
import { IconButton } from '../../ui/IconButton.tsx';
import { CheckView } from './CheckView.tsx';
import { Doctor } from './Doctor.tsx';

function LiveFinding({ finding, first }: { finding: Finding; first: boolean }) {
  const session = useSession();
  const { store } = session;
  const { key, active, occurrences, firstAt, lastAt } = finding;
  const opened = useSessionState((state) => state.opened?.key === key);
  const article = useRef<HTMLElement>(null);
  // One that ends while it is being read stays unfolded.
  const [folded, setFolded] = useState(!active && !first);
  useEffect(() => {
    if (!opened) return;
    setFolded(false);
    article.current?.focus();
    store.setState({ opened: null });
  }, [opened, store]);
  const aside = (
    <>
      <span className="muted push">
        {occurrences > 1 && `${formatCount(occurrences)} times, `}
        <GapSpan from={firstAt} to={active ? null : lastAt} />
      </span>
      <IconButton icon={Crosshair} label="Show in the timeline" onClick={() => showInTimeline(session, finding)} />
      <IconButton
        icon={folded ? ChevronRight : ChevronDown}
        label={`${folded ? 'Show' : 'Hide'} the evidence and the fix`}
        onClick={() => setFolded(!folded)}
      />
    </>
  );
  return <CheckView ref={article} check={finding} past={!active} folded={folded} aside={aside} />;
}

const Panes = memo(function Panes() {
  const findings = useSessionState((state) => state.findings.list);
  const replay = useIsReplay();
  const queue = useChosenQueue();
  const open = findings.filter(({ active }) => active).length;
  const title = replay ? 'Findings in this recording' : 'Live findings';
  return (
    <div className="findings" data-replay={replay}>
      <section className="pane" aria-label={title}>
        <div className="line">
          <h3>{title}</h3>
          <span className="muted clip">
            {queue !== undefined && `in ${oneLine(queue ?? 'no queue')}: `}
            {open} open, {findings.length - open} earlier
          </span>
          {replay && <span className="muted push">Doctor, Jobs and the stepper need a live database</span>}
        </div>
        <div className="scroll">
          {findings.length === 0 && replay && (
            <Empty icon={Radar} title="Nothing was found in what Doorbell could see" />
          )}
          {findings.length === 0 && !replay && (
            <Empty icon={Radar} title="Nothing found so far">
              Doorbell checks the jobs and workers that it can see every second. Run doctor to learn what it cannot see.
            </Empty>
          )}
          {findings.map((finding, index) => (
            <LiveFinding key={finding.key} finding={finding} first={index === 0} />
          ))}
        </div>
      </section>
      {!replay && <Doctor />}
    </div>
  );
});

/** Takes nothing from the frame, so that hints do not redraw it. */
export const FindingsTab = () => <Panes />;

export function FindingsCount() {
  const { list } = useSessionState((state) => state.findings);
  if (list.length === 0) return null;
  return <span className={list[0]?.active ? 'count alarm' : 'count'}>{list.length}</span>;
}
