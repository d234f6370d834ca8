import { Stethoscope } from 'lucide-react';
import type { Status } from '../../../shared/findings/check.ts';
import { keyOf } from '../../../shared/findings/finding.ts';
import { useSession, useSessionState } from '../../store/session.ts';
import { Time } from '../../store/time.tsx';
import { Empty } from '../../ui/Empty.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { SCROLLABLE } from '../../ui/scrollable.ts';
import { CheckView } from './CheckView.tsx';

const STATUSES = ['fail', 'warn', 'unknown', 'pass'] as const;

export function Doctor() {
  const { runDoctor } = useSession();
  const { running, last } = useSessionState((state) => state.doctor);
  const checks = last?.reply.ok ? last.reply.value : null;
  const having = (wanted: Status) => checks?.filter(({ status }) => status === wanted) ?? [];
  const show = (status: Status) => having(status).map((check) => <CheckView key={keyOf(check)} check={check} />);
  return (
    <section className="pane" aria-label="Doctor">
      <div className="line">
        <h3>Doctor</h3>
        <span className="muted clip" role="status">
          {running
            ? 'Watching for a few seconds…'
            : checks && STATUSES.map((status) => `${having(status).length} ${status}`).join(' · ')}
        </span>
        {running && <progress aria-label="Doctor is running" />}
        <span className="muted push">{last && !running && <Time at={last.at} />}</span>
        <button type="button" aria-disabled={running} onClick={runDoctor}>
          <Stethoscope />
          Run doctor
        </button>
      </div>
      <div className="scroll" {...SCROLLABLE}>
        {!last && (
          <Empty icon={Stethoscope} title="Check the server, the table and the workers">
            Doctor runs every check, including the risks that have done no harm yet. It changes nothing.
          </Empty>
        )}
        {last && !last.reply.ok && <Notice>{last.reply.error}</Notice>}
        {show('fail')}
        {show('warn')}
        {show('unknown')}
        {having('pass').length > 0 && (
          <details>
            <summary>{having('pass').length} passed</summary>
            {show('pass')}
          </details>
        )}
      </div>
    </section>
  );
}
