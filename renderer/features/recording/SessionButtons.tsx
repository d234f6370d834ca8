import { CircleDot, FileText } from 'lucide-react';
import { useState } from 'react';
import type { OpenSession } from '../../../shared/contract/requests.ts';
import { useRequest } from '../../transport/use-request.ts';
import { Modal } from '../../ui/Modal.tsx';
import { Notice } from '../../ui/Notice.tsx';
import { Choice } from './Choice.tsx';
import { ReportDialog } from './ReportDialog.tsx';

export function RecordDialog({ sessionId, onClose }: { sessionId: string; onClose(): void }) {
  const { send, busy, error } = useRequest();
  const [values, setValues] = useState(false);
  const start = async () => (await send('recorder.start', { sessionId, values })).ok;
  return (
    <Modal title="Record this session" action="Start recording" blocked={busy} onSubmit={start} onClose={onClose}>
      <p className="muted">
        Doorbell writes ids, states and payload lengths to a new file that only you can read, until you stop it or close
        the session. The file opens later with no database.
      </p>
      <Choice
        label="Include payloads and job values"
        about="Whoever gets the file can then read them."
        checked={values}
        onChange={setValues}
      />
      {error && <Notice>{error}</Notice>}
    </Modal>
  );
}

export function SessionButtons({ session: { sessionId, replay, recorder } }: { session: OpenSession }) {
  const [dialog, setDialog] = useState<'record' | 'report' | null>(null);
  const close = () => setDialog(null);
  return (
    <>
      {!replay && (
        <button type="button" className="quiet" disabled={recorder === 'on'} onClick={() => setDialog('record')}>
          <CircleDot />
          Record…
        </button>
      )}
      <button type="button" className="quiet" onClick={() => setDialog('report')}>
        <FileText />
        Report…
      </button>
      {dialog === 'record' && <RecordDialog sessionId={sessionId} onClose={close} />}
      {dialog === 'report' && <ReportDialog sessionId={sessionId} onClose={close} />}
    </>
  );
}
