import type { Label } from '../../../shared/contract/requests.ts';

export function ConnectionLabel({ label: { name, colour, environment }, title }: { label: Label; title?: string }) {
  return (
    <span className="line" title={title}>
      <span className="swatch" data-colour={colour} />
      <span className="clip">{name}</span>
      <span className={`environment ${environment}`}>{environment}</span>
    </span>
  );
}
