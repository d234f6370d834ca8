import { type FoundQueue, PART_LABELS, type Reason } from '../../../../shared/contract/discovery.ts';
import { flagsOf } from '../../../engine/discovery/discover.ts';
import { labelled } from './check-lines.ts';
import type { Paint } from './colour.ts';
import { printable } from './printable.ts';
import { NO_CHANNEL } from './queue-heading.ts';

const MOST_CHANNELS = 8;

export function discoverReport(queues: FoundQueue[], paint: Paint): string[] {
  return queues.flatMap(({ table, profile, channels, cautions, reasons = [], request }, place) => [
    ...(place > 0 ? [''] : []),
    `${paint('bold', printable(table))}  ${paint('dim', profile === 'table' ? 'hand-made' : profile)}`,
    ...labelled('channels', [channelList(channels)], paint),
    ...labelled('caution', cautions, paint),
    ...labelled('read as', reasons.map(reasonLine), paint),
    ...labelled('pick', [flagsOf(request)], paint),
  ]);
}

function channelList(channels: string[]): string {
  const more = channels.length > MOST_CHANNELS ? ` and ${channels.length - MOST_CHANNELS} more` : '';
  return channels.slice(0, MOST_CHANNELS).join(', ') + more || NO_CHANNEL;
}

function reasonLine({ part, value, guess, reason }: Reason): string {
  const subject = part === 'value' ? `  ${value === null ? 'NULL' : JSON.stringify(value)}` : PART_LABELS[part];
  return `${subject}: ${guess ?? 'none'} (${reason})`;
}
