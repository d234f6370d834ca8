import { TriangleAlert } from 'lucide-react';

export function Cautions({ cautions }: { cautions: readonly string[] }) {
  return cautions.map((caution) => (
    <span key={caution} className="caution warning">
      <TriangleAlert />
      {caution}
    </span>
  ));
}
