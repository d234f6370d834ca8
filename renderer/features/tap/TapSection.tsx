import './tap.css';
import type { RunningTap } from '../../../shared/contract/tap.ts';
import { count } from '../../../shared/wording.ts';
import { useSession, useSessionState } from '../../store/session.ts';
import { Time } from '../../store/time.tsx';
import { request } from '../../transport/client.ts';
import { Snippet } from '../../ui/Copy.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Faults } from './Faults.tsx';
import { TapSwitch } from './TapSwitch.tsx';

function Address({ url, lends }: RunningTap) {
  return (
    <div className="tap-line">
      <Snippet what="the tap’s address" text={url} />
      <p className="muted">
        Give this to your worker, with its own role and password.
        {lends && <span className="warning"> Any program on this computer can now use {lends} as you.</span>}
      </p>
    </div>
  );
}

export function TapSection() {
  const { sessionId } = useSession();
  const view = useSessionState((state) => state.tap);
  if (!view) return null;
  const { running } = view;
  return (
    <section className="tap" aria-label="Tap">
      <TapSwitch running={running} />
      {running && <Address {...running} />}
      {running?.turnedAway.map(({ reason, times, lastAt }) => (
        <Notice key={reason} tone="warning" onDismiss={() => request('tap.dismiss', { sessionId, reason })}>
          <strong>Turned away</strong> {times > 1 && `${count(times, 'time')}, last `}at <Time at={lastAt} />. {reason}
        </Notice>
      ))}
      {running && <Faults running={running} />}
    </section>
  );
}
