import { usePreferences } from '../../store/preferences.ts';
import { useReplayEnd } from '../../store/session.ts';
import { formatClock, formatDay } from '../../ui/format.ts';

/** To the second. A day is named only where it is not today, or in a recording its last day. */
export function Period({ from, to }: { from: number; to: number | null }) {
  const zone = usePreferences((preferences) => preferences.zone);
  const replayEnd = useReplayEnd();
  const write = (at: number, knownDay: number) => {
    const day = formatDay(at, zone);
    return `${day === formatDay(knownDay, zone) ? '' : `${day.slice(5)} `}${formatClock(at, zone).slice(0, 8)}`;
  };
  const end = to === null ? (replayEnd === null ? 'now' : 'the end') : write(to, from);
  return (
    <time className="period">
      {write(from, replayEnd ?? Date.now())} – {end}
    </time>
  );
}
