import { type SubmitEvent, useState } from 'react';
import type { AppState } from '../../../shared/contract/requests.ts';
import { useRequest } from '../../transport/use-request.ts';
import { Notice } from '../../ui/Notice.tsx';
import { showTab } from '../app/store.ts';
import { formatChannels, parseChannels } from './parse-channels.ts';

const CODE_FIELD = { className: 'mono', autoComplete: 'off', autoCapitalize: 'off', spellCheck: false };

export function ConnectForm({ state: { environment, queue, startupError } }: { state: AppState }) {
  const { send, busy, error } = useRequest();
  const [fromEnvironment, setFromEnvironment] = useState(false);

  async function connect(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    if (busy) return;
    const form = new FormData(event.currentTarget);
    const field = (name: string) => String(form.get(name) ?? '');
    const reply = await send('session.open', {
      connection: fromEnvironment ? null : field('connection').trim(),
      password: field('password') || undefined,
      table: field('table').trim() || undefined,
      channels: parseChannels(field('channels')),
      payload: field('payload') === 'id' ? 'id' : 'opaque',
      passive: form.has('passive'),
    });
    if (reply.ok) showTab(reply.value.sessionId);
  }

  return (
    <form className="connect-form" aria-label="Connect to a database" onSubmit={connect}>
      <h2>Connect to a database</h2>
      {environment && (
        <label className="check wide">
          <input
            type="checkbox"
            checked={fromEnvironment}
            onChange={(event) => setFromEnvironment(event.target.checked)}
          />
          <span>
            Use the environment’s database: <code>{environment}</code>
          </span>
        </label>
      )}
      <label className="wide">
        Connection string
        <input
          {...CODE_FIELD}
          name="connection"
          required
          disabled={fromEnvironment}
          placeholder="postgres://user@localhost:5432/app"
        />
      </label>
      <label>
        Password
        <input name="password" type="password" autoComplete="off" placeholder="If the server asks for one" />
      </label>
      <label>
        Job table
        <input {...CODE_FIELD} name="table" defaultValue={queue.table} placeholder="public.jobs" />
      </label>
      <label>
        Channels
        <input
          {...CODE_FIELD}
          name="channels"
          defaultValue={formatChannels(queue.channels)}
          placeholder="new_job, retry_job"
        />
      </label>
      <label>
        Payloads
        <select name="payload" defaultValue={queue.payload ?? 'opaque'}>
          <option value="opaque">opaque: they name no row</option>
          <option value="id">id: each is a job’s key</option>
        </select>
      </label>
      <label className="check wide">
        <input type="checkbox" name="passive" />
        <span>
          Passive{' '}
          <span className="muted">
            · never NOTIFY, even on Doorbell’s private channel. Some verdicts will be unknown.
          </span>
        </span>
      </label>
      {(error ?? startupError) && <Notice>{error ?? startupError}</Notice>}
      <div className="line wide">
        <button type="submit" className="primary">
          {busy ? 'Connecting…' : 'Connect'}
        </button>
        <span className="muted">Read-only: Doorbell writes no row and takes no row lock.</span>
      </div>
    </form>
  );
}
