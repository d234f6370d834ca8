import { useEffect, useEffectEvent } from 'react';

/** A single-key shortcut. It is off wherever the key already means something: in fields, dialogs, and Space on controls. */
export function useShortcut(key: string, run: () => void) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== key || event.ctrlKey || event.metaKey || event.defaultPrevented) return;
    // Not by the target: a dialog loses the focus when the control that had it goes.
    if (document.querySelector('dialog:modal')) return;
    const owners = `input, select, textarea${key === ' ' ? ', button, summary' : ''}`;
    if (event.target instanceof Element && event.target.closest(owners)) return;
    event.preventDefault();
    run();
  });
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}
