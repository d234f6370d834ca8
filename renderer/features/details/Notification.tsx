import { Time } from '../../store/time.tsx';
import { formatCount, oneLine } from '../../ui/format.ts';
import { ValueView } from './ValueView.tsx';

type Props = { at: number; channel: string; payload: string; pid: number };

/** A hint with no table behind it: the payload is all that there is to read. */
export function Notification({ at, channel, payload, pid }: Props) {
  return (
    <div className="details notification">
      <dl>
        <dt>Channel</dt>
        <dd className="mono">{oneLine(channel)}</dd>
        <dt>Heard at</dt>
        <dd>
          <Time at={at} />
        </dd>
        <dt>Sender</dt>
        <dd>pid {pid}</dd>
        <dt>Size</dt>
        <dd>{formatCount(new Blob([payload]).size)} B</dd>
      </dl>
      <ValueView what="payload" text={payload} />
    </div>
  );
}
