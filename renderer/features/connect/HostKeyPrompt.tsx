import { useApp } from '../../store/app.ts';
import { request, useBridge } from '../../transport/client.ts';
import { Snippet } from '../../ui/controls.tsx';
import { Modal } from '../../ui/Modal.tsx';

export function HostKeyPrompt() {
  const question = useApp(({ state }) => state?.hostKeyQuestions[0]);
  const failure = useBridge((bridge) => bridge.failure);
  if (!question || failure) return null;
  const { id, host, keyType, fingerprint } = question;
  const answer = (trusted: boolean) => request('hostKey.answer', { id, trusted });
  return (
    <Modal
      key={id}
      title="Unknown SSH host"
      action="Trust and connect"
      onSubmit={() => answer(true)}
      onClose={() => answer(false)}
    >
      <p>
        <code>{host}</code> is not in your known_hosts. Its <code>{keyType}</code> key has this fingerprint:
      </p>
      <Snippet what="the fingerprint" text={fingerprint} />
      <p className="muted">Trust it only if it matches the one that the server’s owner gave you.</p>
    </Modal>
  );
}
