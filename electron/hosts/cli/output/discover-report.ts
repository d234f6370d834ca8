import type { FoundQueue } from '../../../../shared/contract/discovery.ts';
import { flagsOf } from '../../../engine/discovery/discover.ts';
import { labelled } from './check-lines.ts';
import type { Paint } from './colour.ts';
import { printable } from './printable.ts';
import { NO_CHANNEL } from './queue-heading.ts';

const MOST_CHANNELS = 8;

export function discoverReport(queues: FoundQueue[], paint: Paint): string[] {
  return queues.flatMap(({ table, profile, channels, cautions, request }, place) => [
    ...(place > 0 ? [''] : []),
    `${paint('bold', printable(table))}  ${paint('dim', profile === 'table' ? 'hand-made' : profile)}`,
    ...labelled('channels', [channelList(channels)], paint),
    ...labelled('caution', cautions, paint),
    ...labelled('pick', [flagsOf(request)], paint),
  ]);
}

function channelList(channels: string[]): string {
  const more = channels.length > MOST_CHANNELS ? ` and ${channels.length - MOST_CHANNELS} more` : '';
  return channels.slice(0, MOST_CHANNELS).join(', ') + more || NO_CHANNEL;
}
