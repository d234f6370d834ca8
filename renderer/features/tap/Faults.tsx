import { TriangleAlert } from 'lucide-react';
import { type RunningTap, TAP_FAULTS, type TapFault } from '../../../shared/contract/tap.ts';
import { useSession } from '../../store/session.ts';
import { useRequest } from '../../transport/use-request.ts';
import { Notice } from '../../ui/Notice.tsx';
import { FAULT_WORDS, faultInForce } from './fault-words.ts';
import { Links } from './Links.tsx';
import { Reconnects } from './Reconnects.tsx';

/** The buttons for all listeners, above the connections that they act on. */
export function Faults({ running }: { running: RunningTap }) {
  const { sessionId } = useSession();
  const { send, error, dismiss } = useRequest();
  const cause = (fault: TapFault, link?: number) => send('tap.fault', { sessionId, fault, link });
  const { refusing, counts } = running;
  const inForce = faultInForce(running);
  const possible: Record<TapFault, boolean> = {
    cut: counts.listeners > 0,
    refuse: !refusing,
    'black-hole': counts.listeners > counts.blackHoled,
    restore: inForce !== null,
  };
  return (
    <>
      <fieldset className="tap-line tap-faults" aria-label="Faults for all listeners" data-in-force={inForce !== null}>
        <span className="muted">All listeners</span>
        {TAP_FAULTS.map((fault) => (
          <button
            key={fault}
            type="button"
            className={fault === 'restore' && inForce ? 'primary' : undefined}
            title={FAULT_WORDS[fault].does}
            aria-disabled={!possible[fault]}
            onClick={() => possible[fault] && cause(fault)}
          >
            {FAULT_WORDS[fault].label}
          </button>
        ))}
        <p role="status" className={inForce ? 'line warning' : 'muted'}>
          {inForce && <TriangleAlert />}
          {inForce ?? 'No fault is in force.'}
        </p>
      </fieldset>
      {error && <Notice onDismiss={dismiss}>{error}</Notice>}
      <Reconnects />
      <Links running={running} onFault={cause} />
    </>
  );
}
