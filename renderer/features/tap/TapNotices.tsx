import { TriangleAlert } from 'lucide-react';
import { useSession, useSessionState } from '../../store/session.ts';
import { request } from '../../transport/client.ts';
import { Notice } from '../../ui/Notice.tsx';
import { FAULT_WORDS, faultInForce } from './fault-words.ts';

/** What must stay in sight when the Workers tab does not: a forgotten fault would pass for the worker's own. */
export function TapNotices() {
  const { sessionId } = useSession();
  const notice = useSessionState(({ tap }) => tap?.notice);
  const inForce = useSessionState(({ tap, panel }) => panel !== 'workers' && tap?.running && faultInForce(tap.running));
  return (
    <>
      {notice && (
        <Notice tone="warning" onDismiss={() => request('tap.dismiss', { sessionId })}>
          {notice}
        </Notice>
      )}
      {inForce && (
        <section className="notice warning" aria-label="Fault in force">
          <TriangleAlert />
          <p>{inForce}</p>
          <button
            type="button"
            title={FAULT_WORDS.restore.does}
            onClick={() => request('tap.fault', { sessionId, fault: 'restore' })}
          >
            {FAULT_WORDS.restore.label}
          </button>
        </section>
      )}
    </>
  );
}
