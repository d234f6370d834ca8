import { describeWait } from '../../../shared/waits/describe.ts';
import type { Wait } from '../../../shared/waits/wait.ts';
import { useWording } from '../../store/time.tsx';
import { Basis } from '../../ui/Word.tsx';

/** Why a wait was late: the cause and, unless `brief`, the evidence and the fix. */
export function Cause({ wait, brief = false }: { wait: Wait | null; brief?: boolean }) {
  const wording = useWording();
  if (!wait || (brief && !wait.cause)) return null;
  const { summary, evidence, remedy } = describeWait(wait, wording);
  return (
    <dl className="cause">
      <dt>{wait.cause ? 'Cause' : 'Wait'}</dt>
      <dd>
        {wait.cause ? <strong>{summary}</strong> : summary}
        {wait.cause && <Basis basis={wait.cause.basis} />}
      </dd>
      {!brief && evidence.length > 0 && (
        <>
          <dt>Evidence</dt>
          <dd>
            <ul>
              {evidence.map((line) => (
                <li key={line}>{line}</li>
              ))}
            </ul>
          </dd>
        </>
      )}
      {!brief && remedy && (
        <>
          <dt>Fix</dt>
          <dd>{remedy}</dd>
        </>
      )}
    </dl>
  );
}
