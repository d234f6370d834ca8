import './help.css';
import { type LucideIcon, X } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { IconButton } from '../../ui/IconButton.tsx';
import { useShortcut } from '../keyboard/use-shortcut.ts';

type Props = { title: string; children: ReactNode };

function Sheet({ title, children, onClose }: Props & { onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} className="modal help" aria-label={title} closedby="any" onClose={onClose}>
      <div className="line">
        <h2>{title}</h2>
        <span className="push" />
        <IconButton icon={X} label="Close" onClick={() => dialog.current?.close()} />
      </div>
      <div className="help-groups">{children}</div>
    </dialog>
  );
}

/** A button for the title bar, and the page of help that it or its key opens. */
export function HelpSheet({ icon, shortcut, ...sheet }: Props & { icon: LucideIcon; shortcut: string }) {
  const [open, setOpen] = useState(false);
  useShortcut(shortcut, () => setOpen(true));
  return (
    <>
      <IconButton icon={icon} label={sheet.title} onClick={() => setOpen(true)} />
      {open && <Sheet {...sheet} onClose={() => setOpen(false)} />}
    </>
  );
}

export function HelpGroup({ title, entries }: { title: string; entries: [term: ReactNode, meaning: string][] }) {
  return (
    <section>
      <h3>{title}</h3>
      <dl>
        {entries.map(([term, meaning]) => (
          <div key={meaning}>
            <dt>{term}</dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
