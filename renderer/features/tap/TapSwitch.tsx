import { type FormEvent, useState } from 'react';
import { type RunningTap, tapPortSchema } from '../../../shared/contract/tap.ts';
import { useSession } from '../../store/session.ts';
import { useRequest } from '../../transport/use-request.ts';
import { CODE_FIELD } from '../../ui/code-field.ts';
import { Notice } from '../../ui/Notice.tsx';
import { Switch } from '../../ui/Switch.tsx';
import { LendPrompt } from './LendPrompt.tsx';

export function TapSwitch({ running }: { running: RunningTap | null }) {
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
