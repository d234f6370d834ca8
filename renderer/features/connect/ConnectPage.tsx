import './connect.css';
import { FlaskConical } from 'lucide-react';
import type { AppState } from '../../../shared/contract/requests.ts';
import { useRequest } from '../../transport/use-request.ts';
import { Snippet } from '../../ui/Copy.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { showTab } from '../app/store.ts';
import { ConnectForm } from './ConnectForm.tsx';

function LabOffer({ state: { lab, opening } }: { state: AppState }) {
  const { send, busy, error } = useRequest();
  async function open() {
    const reply = await send('lab.open', {});
    if (reply.ok) showTab(reply.value.sessionId);
  }
  return (
    <aside className="lab-offer">
      <h2>Or try the lab</h2>
      <p className="muted">
        A disposable PostgreSQL with a job table and a small worker. Cut the worker off, and watch a job miss its
        wake-up. It is removed when Doorbell exits.
      </p>
      {lab.available ? (
        <button type="button" disabled={busy || opening !== null} onClick={open}>
          <FlaskConical />
          Open the lab
        </button>
      ) : (
        <>
          <p>The lab needs PostgreSQL’s server binaries. Install them, then start Doorbell again:</p>
          <Snippet what="the install command" text={lab.installCommand} />
        </>
      )}
      {error && <Notice>{error}</Notice>}
    </aside>
  );
}

export function ConnectPage({ state }: { state: AppState }) {
  return (
    <div className="connect scroll">
      <div className="connect-page">
        <header>
          <p className="tagline">A notification is only a doorbell. The row is the truth.</p>
          <p className="muted">See what your queue rang, what its table holds, and what a worker may do next.</p>
          <p role="status" className="opening">
            {state.opening && `${state.opening}…`}
          </p>
        </header>
        <ConnectForm state={state} />
        <LabOffer state={state} />
      </div>
    </div>
  );
}
