import { Timer } from 'lucide-react';
import { useEffect, useState } from 'react';

const HURRY_SECONDS = 10;

type Props = { until: number; label?: string; title?: string };

export function Countdown({ until, label, title = 'When this runs out, the transaction is rolled back.' }: Props) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 500);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(0, Math.floor((until - Date.now()) / 1000));
  return (
    <span role="timer" className={seconds <= HURRY_SECONDS ? 'word danger' : 'word warning'} title={title}>
      <Timer />
      {label} {seconds} s left
    </span>
  );
}
