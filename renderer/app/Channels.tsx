import { X } from 'lucide-react';
import { type SubmitEvent, useState } from 'react';
import { oneLine } from '../ui/format.ts';
import { IconButton } from '../ui/IconButton.tsx';
import { formatChannels, parseChannels } from '../ui/parse-channels.ts';

type Props = { channels: readonly string[]; onAdd(channel: string): Promise<boolean>; onDrop(channel: string): void };

export function Channels({ channels, onAdd, onDrop }: Props) {
  const [draft, setDraft] = useState('');
  async function add(event: SubmitEvent) {
    event.preventDefault();
    const names = parseChannels(draft);
    while (names[0] && (await onAdd(names[0]))) names.shift();
    setDraft(formatChannels(names));
  }
  return (
    <form className="channels" aria-label="Listening on" onSubmit={add}>
      {channels.map((channel) => (
        <span key={channel} className="chip">
          <code className="clip">{oneLine(channel)}</code>
          <IconButton icon={X} label={`Drop channel ${channel}`} onClick={() => onDrop(channel)} />
        </span>
      ))}
      <input
        aria-label="Add a channel"
        placeholder="+ channel"
        spellCheck={false}
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
      />
    </form>
  );
}
