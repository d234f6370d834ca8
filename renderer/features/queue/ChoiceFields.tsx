import { useState } from 'react';
import {
  type ProposedColumn,
  STATUS_STATES,
  type StatusState,
  type TableChoices,
  TIME_ROLES,
  type TimeRole,
} from '../../../shared/contract/discovery.ts';
import { CODE_FIELD } from '../../ui/code-field.ts';
import { oneLine } from '../../ui/format.ts';
import { formatChannels, parseChannels } from '../../ui/parse-channels.ts';

type Props = { choices: TableChoices; columns: ProposedColumn[]; onChange(changed: Partial<TableChoices>): void };

const TIME_LABELS: Record<TimeRole, string> = {
  dueAt: 'Due at',
  leaseUntil: 'Lease until',
  createdAt: 'Created at',
  pickedUpAt: 'Picked up at',
  finishedAt: 'Finished at',
};

function StatusMapping({ choices: { states }, onChange }: Omit<Props, 'columns'>) {
  const [unseen, setUnseen] = useState('');
  const map = (value: string, state: StatusState) =>
    onChange({ states: states.map((each) => (each.value === value ? { value, state } : each)) });
  return (
    <fieldset className="mapping">
      <legend>What each status means</legend>
      {states.map(({ value, state }) => (
        <label key={value}>
          <code className={state === 'unknown' ? 'clip unknown' : 'clip'} title={value}>
            {oneLine(value) || <i>empty</i>}
          </code>
          <select
            aria-label={`Status ${value} means`}
            value={state}
            onChange={(event) => map(value, event.target.value as StatusState)}
          >
            {STATUS_STATES.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        </label>
      ))}
      <form
        className="line"
        onSubmit={(event) => {
          event.preventDefault();
          const value = unseen.trim();
          if (value && !states.some((each) => each.value === value))
            onChange({ states: [...states, { value, state: 'unknown' }] });
          setUnseen('');
        }}
      >
        <input
          {...CODE_FIELD}
          aria-label="Another status"
          placeholder="A status that no row has now"
          value={unseen}
          onChange={(event) => setUnseen(event.target.value)}
        />
        <button type="submit">Add</button>
      </form>
    </fieldset>
  );
}

export function ChoiceFields({ choices, columns, onChange }: Props) {
  const [channels, setChannels] = useState(() => formatChannels(choices.channels));
  const columnField = (label: string, role: 'key' | 'status' | TimeRole, fit: ProposedColumn['fits'][number]) => (
    <label key={role}>
      {label}
      <select
        aria-label={label}
        className="mono"
        value={choices[role] ?? ''}
        // One column's values say nothing about another's.
        onChange={({ target }) => onChange({ [role]: target.value || null, ...(role === 'status' && { states: [] }) })}
      >
        {role !== 'key' && <option value="">(none)</option>}
        {columns
          .filter(({ name, fits }) => fits.includes(fit) || name === choices[role])
          .map(({ name, type }) => (
            <option key={name} value={name} title={type}>
              {name}
            </option>
          ))}
      </select>
    </label>
  );
  return (
    <div className="choices scroll">
      {columnField('Key', 'key', 'key')}
      {columnField('Status column', 'status', 'status')}
      {choices.status !== null && <StatusMapping choices={choices} onChange={onChange} />}
      {TIME_ROLES.map((role) => columnField(TIME_LABELS[role], role, 'time'))}
      <label className="first">
        Channels
        <input
          {...CODE_FIELD}
          placeholder="new_job, retry_job"
          value={channels}
          onChange={({ target }) => {
            setChannels(target.value);
            onChange({ channels: parseChannels(target.value) });
          }}
        />
      </label>
      <label>
        Payloads
        <select
          value={choices.payload}
          onChange={({ target }) => onChange({ payload: target.value as TableChoices['payload'] })}
        >
          <option value="opaque">opaque: no job’s key</option>
          <option value="id">id: a job’s key</option>
        </select>
      </label>
    </div>
  );
}
