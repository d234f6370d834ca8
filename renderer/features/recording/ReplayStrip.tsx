import { Database, Film } from 'lucide-react';
import type { Frame } from '../../../shared/contract/frame.ts';
import type { ReplayView } from '../../../shared/contract/recording.ts';
import { formatAge, formatMoment, oneLine } from '../../ui/format.ts';
import { Notice } from '../../ui/Notice.tsx';
import { ViewControls } from '../ledger/ViewControls.tsx';
import { usePreferences } from '../preferences/store.ts';
import { InspectionTrouble, ProfileCautions } from '../status/Troubles.tsx';
import { FindingSteps } from './FindingSteps.tsx';

export function ReplayStrip({ frame, replay }: { frame: Frame; replay: ReplayView }) {
  const { info, table, listener } = frame;
  const { from, to, values, notice } = replay;
  const zone = usePreferences((preferences) => preferences.zone);
  const channels = oneLine(listener.channels.join(', '));
  return (
    <section className="status" aria-label="Status">
      <div className="status-line replay">
        <strong className="word">
          <Film />A recording, not live
        </strong>
        <span>
          {formatMoment(from, zone)} – {formatMoment(to, zone)} ({formatAge(to - from)})
        </span>
        <span className="clip push">Shown as at its end · {values ? 'with' : 'without'} values</span>
      </div>
      <div className="status-line">
        <span className="status-part source">
          <Database />
          <strong className="clip" title={`${info.role} at ${info.address}, PostgreSQL ${info.serverVersion}`}>
            {info.database}
          </strong>
        </span>
        <code className="clip">{table && oneLine(table)}</code>
        <span className="clip" title={channels}>
          <span className="muted">{channels ? 'channels' : 'no channel'}</span> <code>{channels}</code>
        </span>
        <span className="push" />
        <FindingSteps />
        <ViewControls />
      </div>
      {notice && <Notice tone="warning">{notice}</Notice>}
      <ProfileCautions profile={frame.profile} />
      <InspectionTrouble inspection={frame.inspection} retrying={false} />
    </section>
  );
}
