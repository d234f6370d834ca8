import { type ReactNode, useEffect, useState } from 'react';
import type { Frame } from '../../../shared/contract/frame.ts';
import type { StepPreview } from '../../../shared/contract/stepper.ts';
import type { InsertColumn } from '../../../shared/steps/state.ts';
import type { Step, StepName } from '../../../shared/steps/step.ts';
import { useSession, useSessionState } from '../../store/session.ts';
import { request } from '../../transport/client.ts';
import { Notice } from '../../ui/Notice.tsx';
import { Dialog } from './Dialog.tsx';
import { Preview } from './Preview.tsx';
import { useStepper } from './store.ts';

const JOB_STEPS: StepName[] = ['claim', 'complete', 'fail', 'release', 'retry', 'cancel'];

/** `step` must keep its identity until it changes. */
function StepDialog({ title, step, children }: { title: string; step: Step; children: ReactNode }) {
  const { sessionId } = useSession();
  const stepper = useStepper();
  const [answer, setAnswer] = useState<{ step: Step; preview: StepPreview } | null>(null);
  const [error, setError] = useState<string | null>(null);
  useEffect(() => {
    request('stepper.preview', { sessionId, step }).then((reply) =>
      setAnswer({ step, preview: reply.ok ? reply.value : { refusal: reply.error, sql: [] } }),
    );
  }, [sessionId, step]);
  /** A refusal keeps the form open, with what was typed. */
  async function submit() {
    const failure = await stepper.attempt(step);
    setError(failure);
    return failure === null;
  }
  return (
    <Dialog
      title={title}
      action={`Run ${step.step}`}
      blocked={answer?.step === step && answer.preview.refusal !== null}
      onSubmit={submit}
    >
      <div className="fields scroll">{children}</div>
      {answer && <Preview step={answer.step.step} preview={answer.preview} />}
      {error && <Notice>{error}</Notice>}
      <p className="muted">Nothing is committed until {step.actor} commits.</p>
    </Dialog>
  );
}

export function InsertForm({ step: first, columns }: { step: Step; columns: InsertColumn[] }) {
  const [step, setStep] = useState(first);
  const mayInsertSilently = useSessionState((state) => state.stepper?.state.mayInsertSilently);
  function setValue(name: string, value: string) {
    const entries = Object.entries({ ...step.values, [name]: value });
    setStep({ ...step, values: Object.fromEntries(entries.filter(([, text]) => text !== '')) });
  }
  return (
    <StepDialog title="Insert a job" step={step}>
      {[...columns]
        .sort((one, other) => Number(other.required) - Number(one.required))
        .map(({ name, type, required }) => (
          <label key={name}>
            <span className="clip" title={`${name} ${type}`}>
              <code>{name}</code> <span className="muted">{type}</span>
            </span>
            <input
              className="mono"
              required={required}
              placeholder={required ? 'needs a value' : 'default'}
              value={step.values?.[name] ?? ''}
              onChange={(event) => setValue(name, event.target.value)}
            />
          </label>
        ))}
      {mayInsertSilently && (
        <label>
          Without ringing
          <input
            type="checkbox"
            checked={step.silently ?? false}
            onChange={(event) => setStep({ ...step, silently: event.target.checked || undefined })}
          />
        </label>
      )}
    </StepDialog>
  );
}

export function HintForm({ step: first, frame }: { step: Step; frame: Frame }) {
  const [step, setStep] = useState<Step>({ channel: frame.listener.channels[0], payload: '', ...first });
  return (
    <StepDialog title="Send a custom hint" step={step}>
      {(['channel', 'payload'] as const).map((field) => (
        <label key={field}>
          {field === 'channel' ? 'Channel' : 'Payload'}
          <input
            className="mono"
            required={field === 'channel'}
            value={step[field] ?? ''}
            onChange={(event) => setStep({ ...step, [field]: event.target.value })}
          />
        </label>
      ))}
    </StepDialog>
  );
}

export function JobForm({ step: first }: { step: Step }) {
  const [step, setStep] = useState(first);
  return (
    <StepDialog title={`Worker ${step.actor}: a chosen job`} step={step}>
      <label>
        Job
        <input
          className="mono"
          required
          value={step.job ?? ''}
          onChange={(event) => setStep({ ...step, job: event.target.value })}
        />
      </label>
      <label>
        Step
        <select value={step.step} onChange={(event) => setStep({ ...step, step: event.target.value as StepName })}>
          {JOB_STEPS.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
    </StepDialog>
  );
}
