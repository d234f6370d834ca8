import type { ComponentProps } from 'react';

export function Switch({ on, className = '', children, ...button }: ComponentProps<'button'> & { on: boolean }) {
  return (
    <button type="button" role="switch" className={`switch ${className}`} aria-checked={on} {...button}>
      {children}
      <span className="track" />
    </button>
  );
}
