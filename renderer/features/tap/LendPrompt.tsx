import { useSessionState } from '../../store/session.ts';
import { Modal } from '../../ui/Modal.tsx';

type Props = { identity: string; onLend(): unknown; onClose(): void };

export function LendPrompt({ identity, onLend, onClose }: Props) {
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
