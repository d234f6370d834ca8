import { Download, Inbox } from 'lucide-react';
import type { PreviewRow } from '../../../shared/contract/discovery.ts';
import type { PartialChoices } from '../../../shared/contract/queue-choice.ts';
import { download } from '../../ui/download.ts';
import { Empty } from '../../ui/Empty.tsx';
import { oneLine } from '../../ui/format.ts';
import { Notice } from '../../ui/Notice.tsx';
import { SCROLLABLE } from '../../ui/scrollable.ts';
import { Word } from '../../ui/Word.tsx';
import { ChoiceFields } from './ChoiceFields.tsx';
import { useOpenQueue } from './use-open-queue.ts';
import { useProposal } from './use-proposal.ts';

function Preview({ rows }: { rows: PreviewRow[] }) {
  if (rows.length === 0) return <Empty icon={Inbox} title="No rows to preview" />;
  return (
    <table>
      <thead>
        <tr>
          <th>Key</th>
          <th>The table says</th>
          <th>Doorbell reads</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ id, status, state }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a wrongly chosen key repeats.
          <tr key={index}>
            <td className="clip mono">{oneLine(id ?? '')}</td>
            <td className="clip mono">{oneLine(status ?? '–')}</td>
            <td>
              <Word word={state} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

type Props = { sessionId: string; initial: PartialChoices; onBack(): void };

export function TableEditor({ sessionId, initial, onBack }: Props) {
  const { proposal, library, choices, current, error, change } = useProposal(sessionId, initial);
  const opening = useOpenQueue(sessionId);
  const failure = error ?? opening.error;
  return (
    <>
      <h2 className="clip">
        How Doorbell reads <code>{oneLine(choices?.table ?? initial.table)}</code>
      </h2>
      {proposal && choices ? (
        <div className="editor">
          <ChoiceFields choices={choices} proposal={proposal} onChange={change} />
          <section className="row-preview scroll" {...SCROLLABLE} aria-label="Preview" aria-busy={!current}>
            <Preview rows={proposal.preview} />
          </section>
        </div>
      ) : library ? (
        <p>
          This table belongs to <strong>{library.library}</strong>, whose profile is built in.
        </p>
      ) : (
        !error && <p className="muted">Reading the table…</p>
      )}
      {failure && <Notice>{failure}</Notice>}
      <footer className="line">
        <button type="button" onClick={onBack}>
          All queues
        </button>
        {library && (
          <button
            type="button"
            className="primary push"
            disabled={opening.busy}
            onClick={() => opening.open({ queue: library.request })}
          >
            Use this
          </button>
        )}
        {proposal && (
          <>
            <span className="muted clip push">Commit the file beside your app, and name it with --profile.</span>
            <button
              type="button"
              disabled={!current}
              onClick={() => download(`${proposal.choices.table}.doorbell.json`, proposal.text, 'application/json')}
            >
              <Download />
              Save as a profile
            </button>
            <button
              type="button"
              className="primary"
              disabled={!current || opening.busy}
              onClick={() => opening.open({ choices: proposal.choices })}
            >
              Use this
            </button>
          </>
        )}
      </footer>
    </>
  );
}
