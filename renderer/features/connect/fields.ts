import type { ConnectionDraft, QueueRequest } from '../../../shared/contract/connections.ts';
import { formatChannels, parseChannels } from '../../ui/parse-channels.ts';

export function blankDraft(queue: QueueRequest): ConnectionDraft {
  return { name: '', colour: 'grey', environment: 'local', route: {}, queue, passive: false, workers: [] };
}

/** A draft as the form's controls hold it. */
export function fieldsOf({ id, name, colour, environment, route, queue, passive }: ConnectionDraft) {
  const { connection = '', listenConnection = '', ssh = '', sshKey = '' } = route;
  const { table = '', profile = '', payload, channels } = queue;
  return {
    ...{ name, colour, environment, connection, listenConnection, ssh, sshKey, table, profile, passive },
    payload: payload ?? ('' as const),
    channels: formatChannels(channels),
    fromEnvironment: id !== undefined && connection === '',
    password: '',
  };
}
export type Fields = ReturnType<typeof fieldsOf>;

const filled = (text: string) => text.trim() || undefined;

export function draftOf(fields: Fields, { id, workers }: ConnectionDraft): ConnectionDraft {
  const { name, colour, environment, passive, payload } = fields;
  return {
    ...{ id, name, colour, environment, passive, workers },
    route: {
      connection: fields.fromEnvironment ? undefined : filled(fields.connection),
      listenConnection: filled(fields.listenConnection),
      ssh: filled(fields.ssh),
      sshKey: filled(fields.sshKey),
    },
    queue: {
      table: filled(fields.table),
      profile: filled(fields.profile),
      channels: parseChannels(fields.channels),
      payload: payload || undefined,
    },
  };
}
