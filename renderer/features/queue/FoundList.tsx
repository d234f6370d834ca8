import { Pencil } from 'lucide-react';
import type { FoundQueue } from '../../../shared/contract/discovery.ts';
import { oneLine } from '../../ui/format.ts';
import { IconButton } from '../../ui/IconButton.tsx';
import { formatChannels } from '../../ui/parse-channels.ts';
import { Cautions } from './Cautions.tsx';

type Props = {
  queues: FoundQueue[];
  current: string | null;
  onOpen(queue: FoundQueue): void;
  onEdit(queue: FoundQueue): void;
};

export const profileWords = (name: string) => (name === 'table' ? 'hand-made' : name);

export function FoundList({ queues, current, onOpen, onEdit }: Props) {
  return (
    <ul className="found scroll" aria-label="Queues found">
      {queues.map((queue) => {
        const { profile, table, channels, cautions } = queue;
        return (
          <li key={profile + table} aria-current={table === current}>
            <button type="button" className="quiet found-open" onClick={() => onOpen(queue)}>
              <span className="line">
                <strong className="clip mono">{oneLine(table)}</strong>
                <span className="tag">{profileWords(profile)}</span>
                {table === current && <span className="muted">open now</span>}
              </span>
              <span className="clip muted">
                {channels.length > 0 ? (
                  <>
                    rings on <code>{oneLine(formatChannels(channels))}</code>
                  </>
                ) : (
                  'no channel found'
                )}
              </span>
              <Cautions cautions={cautions} />
            </button>
            {profile === 'table' && (
              <IconButton icon={Pencil} label={`Correct ${table}`} onClick={() => onEdit(queue)} />
            )}
          </li>
        );
      })}
    </ul>
  );
}
