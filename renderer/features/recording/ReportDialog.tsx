import { useState } from 'react';
import { useRequest } from '../../transport/use-request.ts';
import { download } from '../../ui/download.ts';
import { Modal } from '../../ui/Modal.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Choice } from './Choice.tsx';

const FILES = { html: ['html', 'text/html'], markdown: ['md', 'text/markdown'] } as const;
const OPT_INS = [
  ['values', 'Include payloads and job values', 'Payloads can carry your users’ data.'],
  ['identities', 'Include hosts and roles', 'Where the server is, and who connects to it.'],
  ['errors', 'Include error text', 'A server’s message can quote a value or a name.'],
] as const;

export function ReportDialog({ sessionId, onClose }: { sessionId: string; onClose(): void }) {
  const { send, busy, error } = useRequest();
  const [format, setFormat] = useState<keyof typeof FILES>('html');
  const [reveal, setReveal] = useState({ values: false, identities: false, errors: false });
  async function save() {
    const reply = await send('report.build', { sessionId, format, reveal });
    const [ending, type] = FILES[format];
    if (reply.ok) download(`doorbell-report.${ending}`, reply.value.text, type);
    return reply.ok;
  }
  return (
    <Modal title="Save a report" action="Save the report" blocked={busy} onSubmit={save} onClose={onClose}>
      <p className="muted">One file for a bug tracker: the findings with evidence and remedy, then the timeline.</p>
      <label className="line">
        Format
        <select value={format} onChange={({ target }) => setFormat(target.value === 'html' ? 'html' : 'markdown')}>
          <option value="html">HTML</option>
          <option value="markdown">Markdown</option>
        </select>
      </label>
      {OPT_INS.map(([key, label, about]) => (
        <Choice
          key={key}
          {...{ label, about }}
          checked={reveal[key]}
          onChange={(on) => setReveal({ ...reveal, [key]: on })}
        />
      ))}
      {error && <Notice>{error}</Notice>}
    </Modal>
  );
}
