// What the window itself knows of a run: the open form, the last error, and how steps are sent.
import { createStore, useStore } from 'zustand';
import type { InsertColumn, StepRecord } from '../../../shared/steps/state.ts';
import type { Step } from '../../../shared/steps/step.ts';
import { useApp } from '../../store/app.ts';
import { type Session, useSession } from '../../store/session.ts';
import { request } from '../../transport/client.ts';

export type Form =
  | { kind: 'insert'; step: Step; columns: InsertColumn[] }
  | { kind: 'hint' | 'job'; step: Step }
  | { kind: 'confirm'; step: Step; refusal: StepRecord }
  | { kind: 'own-sql' };

interface DeskState {
  form: Form | null;
  error: string | null;
  /** What must be typed before writes are armed, while that is being asked. */
  armingName: string | null;
  /** The notice that was dismissed or answered last. */
  settled: StepRecord | null;
}

function createDesk({ sessionId }: Session) {
  const store = createStore<DeskState>(() => ({ form: null, error: null, armingName: null, settled: null }));
  const open = (form: Form | null) => store.setState({ form });
  const complain = (error: string | null) => store.setState({ error });

  async function run(step: Step): Promise<boolean> {
    const reply = await request('stepper.run', { sessionId, step });
    complain(reply.ok ? null : reply.error);
    if (reply.ok && reply.value.confirm) open({ kind: 'confirm', step, refusal: reply.value });
    return reply.ok && reply.value.outcome === 'ok';
  }

  async function insert(step: Step, { alwaysAsk = false } = {}): Promise<boolean> {
    const reply = await request('stepper.columns', { sessionId });
    if (!reply.ok) {
      complain(reply.error);
      return false;
    }
    const lacking = reply.value.some(({ name, required }) => required && step.values?.[name] === undefined);
    if (!lacking && !alwaysAsk) return run(step);
    open({ kind: 'insert', step, columns: reply.value });
    return false;
  }

  /** Stops at the first step that does not succeed, or that needs an answer. */
  async function take(...steps: Step[]): Promise<void> {
    for (const step of steps) if (!(await (step.step === 'insert' ? insert(step) : run(step)))) return;
  }

  async function arm(armed: boolean): Promise<void> {
    const reply = await request('stepper.arm', { sessionId, armed });
    const session = useApp.getState().state?.sessions.find((open) => open.sessionId === sessionId);
    const armingName = (armed && !reply.ok && session?.armingName) || null;
    store.setState({ armingName, error: reply.ok || armingName ? null : reply.error });
  }

  return { store, open, complain, run, insert, take, arm };
}

const desks = new WeakMap<Session, ReturnType<typeof createDesk>>();

export function useDesk() {
  const session = useSession();
  const desk = desks.get(session) ?? createDesk(session);
  desks.set(session, desk);
  return desk;
}

export function useDeskState<Value>(select: (state: DeskState) => Value): Value {
  return useStore(useDesk().store, select);
}
