import { usePreferences } from '../../store/preferences.ts';
import { formatClock, formatDay } from '../../ui/format.ts';

/** A job may be from any day, so its times carry the date. What is no date, such as `infinity`, is shown as it is. */
export function Moment({ iso, short = false }: { iso: string; short?: boolean }) {
  const zone = usePreferences((preferences) => preferences.zone);
  const at = Date.parse(iso);
  if (Number.isNaN(at)) return <code>{iso}</code>;
  return (
    <time title={iso}>
      {formatDay(at, zone)} {formatClock(at, zone).slice(0, short ? 5 : undefined)}
    </time>
  );
}
