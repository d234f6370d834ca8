import { formatClock } from '../../ui/format.ts';
import { usePreferences } from '../preferences/store.ts';

// Swedish writes a date as ISO 8601 does.
const days = { local: new Intl.DateTimeFormat('sv-SE'), utc: new Intl.DateTimeFormat('sv-SE', { timeZone: 'UTC' }) };

/** A job may be from any day, so its times carry the date. What is no date, such as `infinity`, is shown as it is. */
export function Moment({ iso, short = false }: { iso: string; short?: boolean }) {
  const zone = usePreferences((preferences) => preferences.zone);
  const at = Date.parse(iso);
  if (Number.isNaN(at)) return <code>{iso}</code>;
  return (
    <time title={iso}>
      {days[zone].format(at)} {formatClock(at, zone).slice(0, short ? 5 : undefined)}
    </time>
  );
}
