import type { Label } from '../../../shared/contract/requests.ts';

export function ConnectionLabel({ label: { name, colour, environment } }: { label: Label }) {
  return (
    <span className="line">
      <span className="swatch" data-colour={colour} />
      <span className="clip">{name}</span>
      <span className={`environment ${environment}`}>{environment}</span>
    </span>
  );
}
