import { type ReactNode, useEffect, useRef } from 'react';
import { useDesk } from './desk.ts';

type Props = {
  title: string;
  action: string;
  blocked?: boolean;
  children: ReactNode;
  /** Resolve to false to keep the dialog open. */
  onSubmit(): unknown;
};

export function Dialog({ title, action, blocked = false, children, onSubmit }: Props) {
  const { store } = useDesk();
  const dialog = useRef<HTMLDialogElement>(null);
  const own = useRef(store.getState().form);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      className="step-dialog"
      aria-label={title}
      // The step may already have opened its confirmation.
      onClose={() => store.setState(({ form }) => ({ form: form === own.current ? null : form }))}
    >
      <form
        onSubmit={async (event) => {
          event.preventDefault();
          if (!blocked && (await onSubmit()) !== false) dialog.current?.close();
        }}
      >
        <h2>{title}</h2>
        {children}
        <footer className="line">
          <button type="button" className="push" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" className="primary" aria-disabled={blocked}>
            {action}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
