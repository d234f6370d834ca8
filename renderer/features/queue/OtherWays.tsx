import { type ChangeEvent, useState } from 'react';
import { LARGEST_BYTES } from '../../../shared/json-document.ts';
import type { Definition } from '../../../shared/profiles/definition.ts';
import { parseDefinition } from '../../../shared/profiles/parse.ts';
import { messageOf } from '../../../shared/user-error.ts';
import { CODE_FIELD } from '../../ui/code-field.ts';
import { Notice } from '../../ui/Notice.tsx';
import { parseChannels } from '../../ui/parse-channels.ts';

type Props = {
  onChannels(channels: string[]): void;
  onTable(table: string): void;
  onFile(file: string, definition: Definition): void;
};

function Way(props: { label: string; example: string; action: string; onSubmit(text: string): void }) {
  const [text, setText] = useState('');
  return (
    <form
      className="way"
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit(text.trim());
      }}
    >
      <label>
        {props.label}
        <input
          {...CODE_FIELD}
          required
          pattern=".*[^\s,].*"
          placeholder={props.example}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </label>
      <button type="submit">{props.action}</button>
    </form>
  );
}

export function OtherWays({ onChannels, onTable, onFile }: Props) {
  const [error, setError] = useState<string | null>(null);
  async function read({ target }: ChangeEvent<HTMLInputElement>) {
    const file = target.files?.[0];
    if (!file) return;
    try {
      const bytes = new Uint8Array(await file.slice(0, LARGEST_BYTES + 1).arrayBuffer());
      onFile(file.name, parseDefinition(bytes, file.name));
    } catch (failure) {
      setError(messageOf(failure));
      // So that the same file can be picked again, once it is mended.
      target.value = '';
    }
  }
  return (
    <div className="ways">
      <Way label="A table by name" example="public.jobs" action="Preview" onSubmit={onTable} />
      <Way
        label="Only channels, no table"
        example="new_job, retry_job"
        action="Listen"
        onSubmit={(text) => onChannels(parseChannels(text))}
      />
      <div className="way">
        <label>
          A profile file
          <input type="file" accept=".json,application/json" onChange={read} />
        </label>
      </div>
      {error && <Notice>{error}</Notice>}
    </div>
  );
}
