import './workers.css';
import { type FormEvent, useState } from 'react';
import { type RunningTap, tapPortSchema } from '../../../shared/contract/tap.ts';
import { count } from '../../../shared/wording.ts';
import { useSession, useSessionState } from '../../store/session.ts';
import { Time } from '../../store/time.tsx';
import { request, useRequest } from '../../transport/client.ts';
import { CODE_FIELD, Notice, Snippet, Switch } from '../../ui/controls.tsx';
import { Modal } from '../../ui/Modal.tsx';
import { Faults } from './TapFaults.tsx';

type LendPromptProps = { identity: string; onLend(): unknown; onClose(): void };

function LendPrompt({ identity, onLend, onClose }: LendPromptProps) {
  const database = useSessionState((state) => state.frame?.info.database);
  return (
    <Modal title="Lend your access to other programs?" action="Lend and turn on" onSubmit={onLend} onClose={onClose}>
      <p>
        Doorbell reaches <code>{database}</code> through {identity}, and the tap would carry others the same way, as if
        they were you.
      </p>
      <p>
        While the tap is on, any program on this computer, under any account, can use it. If the server trusts that
        route, it will ask for no password.
      </p>
    </Modal>
  );
}

function TapSwitch({ running }: { running: RunningTap | null }) {
  const { sessionId } = useSession();
  const { send, busy, error, dismiss } = useRequest();
  const [typed, setTyped] = useState('');
  const [badPort, setBadPort] = useState(false);
  const [wouldLend, setWouldLend] = useState<string | null>(null);

  async function start(lendIdentity: boolean) {
    const text = typed.trim();
    const port = text ? Number(text) : undefined;
    const valid = !text || (/^\d+$/.test(text) && tapPortSchema.safeParse(port).success);
    setBadPort(!valid);
    if (!valid) return dismiss();
    const reply = await send('tap.start', { sessionId, port, lendIdentity });
    if (reply.ok && reply.value.wouldLend) setWouldLend(reply.value.wouldLend);
  }

  function toggle(event: FormEvent) {
    event.preventDefault();
    if (busy) return;
    if (!running) return start(false);
    // The worker has this port in its address, so the next start should use it too.
    setTyped(String(running.port));
    return send('tap.stop', { sessionId });
  }

  return (
    <>
      <form className="tap-line" onSubmit={toggle}>
        <Switch
          type="submit"
          on={running !== null}
          title={running ? 'Turning it off closes every connection through it.' : undefined}
        >
          Tap
        </Switch>
        <label className="line">
          Port
          <input
            {...CODE_FIELD}
            inputMode="numeric"
            placeholder="any"
            aria-invalid={badPort}
            disabled={running !== null}
            value={running?.port ?? typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </label>
        <p className="muted">
          Connect a worker through Doorbell, to see what it really hears and claims, and to test its reconnect.
        </p>
      </form>
      {badPort && (
        <Notice onDismiss={() => setBadPort(false)}>
          A port is a number from 1 to 65535; leave it empty to use a free one.
        </Notice>
      )}
      {error && <Notice onDismiss={dismiss}>{error}</Notice>}
      {wouldLend && <LendPrompt identity={wouldLend} onLend={() => start(true)} onClose={() => setWouldLend(null)} />}
    </>
  );
}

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
