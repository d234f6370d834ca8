import type { RunningTap, TapFault, TapLink } from '../../../shared/contract/tap.ts';
import { count } from '../../../shared/wording.ts';
import { useSessionState } from '../../store/session.ts';
import { Time } from '../../store/time.tsx';
import { formatCount, oneLine } from '../../ui/format.ts';
import { FAULT_WORDS } from './fault-words.ts';

type OnFault = (fault: TapFault, link: number) => void;

const TITLES = ['Through the tap', 'Role', 'Pid', 'Channels', 'Transaction', 'Last hint', 'Last look', 'This listener'];
const NONE = <span className="muted">–</span>;

function Clipped({ text }: { text: string }) {
  return (
    <div className="mono clip" title={oneLine(text)}>
      {oneLine(text)}
    </div>
  );
}

function Fetch({ at, claims, rows }: NonNullable<TapLink['lastFetch']>) {
  return (
    <>
      <Time at={at} />{' '}
      {rows === null ? (
        <span className="danger">{claims ? 'claim' : 'read'} failed</span>
      ) : (
        <span className="muted">
          {claims ? 'claimed' : 'read'} {count(rows, 'row')}
        </span>
      )}
    </>
  );
}

function ListenerFaults({ link, pid, blackHoled, onFault }: TapLink & { onFault: OnFault }) {
  const button = (fault: TapFault) => (
    <button
      type="button"
      aria-label={`${FAULT_WORDS[fault].label} pid ${pid}`}
      title={FAULT_WORDS[fault].does}
      onClick={() => onFault(fault, link)}
    >
      {FAULT_WORDS[fault].label}
    </button>
  );
  return (
    <>
      {button('cut')}
      {blackHoled ? <strong className="warning">black-holed</strong> : button('black-hole')}
    </>
  );
}

export function Links({ running: { links, counts }, onFault }: { running: RunningTap; onFault: OnFault }) {
  const hasTable = useSessionState((state) => Boolean(state.frame?.table));
  if (links.length === 0) return <p className="tap-line muted">Nothing is connected through the tap.</p>;
  const noFetch = hasTable ? NONE : <span className="muted">no table is watched</span>;
  return (
    <>
      <table aria-label="Connections through the tap">
        <thead>
          <tr>
            {TITLES.map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {links.map((row) => (
            <tr key={row.link}>
              <td>{row.name ? <Clipped text={row.name} /> : <i className="muted">no name</i>}</td>
              <td>
                <Clipped text={row.role} />
              </td>
              <td className="mono">{row.pid}</td>
              <td>{row.channels.length > 0 ? <Clipped text={row.channels.join(', ')} /> : NONE}</td>
              <td>{row.inTransaction ? 'open' : NONE}</td>
              <td title={row.lastHint ? `On ${oneLine(row.lastHint.channel)}` : undefined}>
                {row.lastHint ? <Time at={row.lastHint.at} /> : NONE}
              </td>
              <td>{row.lastFetch ? <Fetch {...row.lastFetch} /> : noFetch}</td>
              <td>{row.channels.length > 0 && <ListenerFaults {...row} onFault={onFault} />}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {counts.links > links.length && (
        <p className="tap-line muted">And {formatCount(counts.links - links.length)} more.</p>
      )}
    </>
  );
}
