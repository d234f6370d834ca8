import { type ReactNode, useEffect, useRef } from 'react';

export type ModalProps = {
  title: string;
  action: string;
  blocked?: boolean;
  children: ReactNode;
  /** Resolve to false to keep the dialog open. */
  onSubmit(): unknown;
};

export function Modal({
  title,
  action,
  blocked = false,
  children,
  onSubmit,
  onClose,
  className = '',
}: ModalProps & { onClose(): void; className?: string }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} className={`modal ${className}`} aria-label={title} onClose={onClose}>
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
