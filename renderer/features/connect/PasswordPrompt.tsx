import { useState } from 'react';
import type { SavedConnection } from '../../../shared/contract/connections.ts';
import { showTab } from '../../store/app.ts';
import { useRequest } from '../../transport/use-request.ts';
import { Modal } from '../../ui/Modal.tsx';
import { Notice } from '../../ui/Notice.tsx';

type Props = { draft: SavedConnection; reason: string; keychain: boolean; onClose(): void };

/** The advice lists other places for a password, and this dialog is the place. */
const withoutAdvice = (reason: string) => reason.replace(/; give .*/, '.');

export function PasswordPrompt({ draft, reason, keychain, onClose }: Props) {
  const { send, busy, error } = useRequest();
  const [password, setPassword] = useState('');
  async function connect() {
    const reply = await send('session.open', { draft, password });
    if (reply.ok) showTab(reply.value.sessionId);
    return reply.ok;
  }
  return (
    <Modal
      title={`Password for ${draft.name}`}
      action={busy ? 'Connecting…' : 'Connect'}
      blocked={busy || !password}
      onSubmit={connect}
      onClose={onClose}
    >
      {error ? <Notice>{error}</Notice> : <p>{withoutAdvice(reason)}</p>}
      <input
        type="password"
        aria-label="Password"
        autoComplete="off"
        value={password}
        onChange={(event) => setPassword(event.target.value)}
      />
      <p className="muted">
        {keychain
          ? 'It is used for this session only. To store it, edit the connection.'
          : 'There is no keychain here, so Doorbell asks each time.'}
      </p>
    </Modal>
  );
}
