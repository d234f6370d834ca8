type Props = { label: string; about: string; checked: boolean; onChange(checked: boolean): void };

export function Choice({ label, about, checked, onChange }: Props) {
  return (
    <label className="opt-in">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      {label}
      <span className="muted">{about}</span>
    </label>
  );
}
