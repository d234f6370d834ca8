import { useState } from 'react';
import type { ConnectionDraft, SavedConnection, Stage } from '../../../shared/contract/connections.ts';
import { showTab } from '../../store/app.ts';
import { subscribe } from '../../transport/client.ts';
import { useRequest } from '../../transport/use-request.ts';
import { draftOf, type Fields, fieldsOf } from './fields.ts';

export type Action = 'connect' | 'test' | 'save';

/** The form's values, held only in memory, and the three things to do with them. */
export function useConnectForm(initial: ConnectionDraft, onSaved: (saved: SavedConnection) => Promise<void>) {
  const { send, error, dismiss } = useRequest();
  const [fields, setFields] = useState(() => fieldsOf(initial));
  const [keepPassword, setKeepPassword] = useState(true);
  const [running, setRunning] = useState<Action | null>(null);
  const [stages, setStages] = useState<Stage[]>([]);
  const [justSaved, setJustSaved] = useState(false);
  const form = { draft: draftOf(fields, initial), password: fields.password };

  function clearResults() {
    setStages([]);
    setJustSaved(false);
  }
  function change(changed: Partial<Fields>) {
    setFields((before) => ({ ...before, ...changed }));
    clearResults();
  }

  const actions = {
    async connect() {
      const reply = await send('session.open', form);
      if (reply.ok) showTab(reply.value.sessionId);
      return reply;
    },
    async test() {
      const testId = crypto.randomUUID();
      const unsubscribe = subscribe((event) => {
        if (event.type === 'stage' && event.testId === testId) setStages((before) => [...before, event.stage]);
      });
      return send('connection.test', { ...form, testId }).finally(unsubscribe);
    },
    async save() {
      const reply = await send('connection.save', { ...form, keepPassword });
      if (!reply.ok) return reply;
      await onSaved(reply.value);
      // The saved strings hold no password. One that was typed but not stored stays, for Connect.
      setFields({ ...fieldsOf(reply.value), password: reply.value.hasPassword ? '' : fields.password });
      setJustSaved(true);
      return reply;
    },
  };

  async function run(action: Action) {
    if (running) return null;
    clearResults();
    dismiss();
    setRunning(action);
    return actions[action]().finally(() => setRunning(null));
  }

  return {
    fields,
    change,
    keepPassword,
    setKeepPassword,
    route: form.draft.route,
    run,
    running,
    stages,
    justSaved,
    error,
  };
}
