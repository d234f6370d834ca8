import { LIMITS } from '../../../shared/limits.ts';
import { UserError } from '../../../shared/user-error.ts';
import { bareName } from '../postgres/names.ts';

export function parseChannel(typed: string): string {
  const channel = bareName(typed);
  if (channel === '') throw new UserError('The channel name is empty; give the name that your producers NOTIFY.');
  if (channel.includes('\0')) throw new UserError('The channel name holds a NUL character; remove it.');
  const bytes = Buffer.byteLength(channel);
  if (bytes > LIMITS.channelBytes) {
    throw new UserError(
      `The channel name is too long at ${bytes} bytes, and PostgreSQL would cut it; give one of at most ${LIMITS.channelBytes}.`,
    );
  }
  return channel;
}
