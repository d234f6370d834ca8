import type { KeyboardEvent } from 'react';

/** Makes a group of buttons one tab stop, in which two arrow keys, Home and End move the focus. */
export const arrowKeys = (back: string, forward: string) => (event: KeyboardEvent<HTMLElement>) => {
  const buttons = [...event.currentTarget.querySelectorAll('button')];
  const index = buttons.indexOf(event.target as HTMLButtonElement);
  const next = { [back]: index - 1, [forward]: index + 1, Home: 0, End: buttons.length - 1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  buttons[next]?.focus();
};
