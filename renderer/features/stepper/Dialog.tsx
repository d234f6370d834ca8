import { useRef } from 'react';
import { Modal, type ModalProps } from '../../ui/Modal.tsx';
import { useStepper } from './store.ts';

export function Dialog(props: ModalProps) {
  const { store } = useStepper();
  const own = useRef(store.getState().form);
  return (
    <Modal
      {...props}
      className="step-dialog"
      // The step may already have opened its confirmation.
      onClose={() => store.setState(({ form }) => ({ form: form === own.current ? null : form }))}
    />
  );
}
