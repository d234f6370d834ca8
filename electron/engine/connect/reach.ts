import { once } from 'node:events';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import type { Address, Target } from './target.ts';

/** Node gives each of a name's addresses 250 ms, which a server on another continent cannot meet. */
const EACH_ADDRESS_MS = 1_500;

export function isSocketFolder({ host, hostaddr }: Address): boolean {
  return !hostaddr && host.startsWith('/');
}

/** A connected stream to the server. */
export async function reach(address: Address, dial: Target['dial'], signal: AbortSignal): Promise<Duplex> {
  const { port } = address;
  const host = address.hostaddr ?? address.host;
  if (dial) return socketLike(await dial({ host, port }, signal));
  const socket = isSocketFolder(address)
    ? connect(`${host}/.s.PGSQL.${port}`)
    : connect({ host, port, noDelay: true, keepAlive: true, autoSelectFamilyAttemptTimeout: EACH_ADDRESS_MS });
  try {
    await once(socket, 'connect', { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error instanceof AggregateError ? error.errors.at(-1) : error;
  }
}

/** An SSH channel sends corked writes one by one, and when destroyed it waits for a peer that may be gone. */
function socketLike(channel: Duplex): Duplex {
  const stream = new Duplex({
    allowHalfOpen: false,
    read: () => void channel.resume(),
    writev: (writes, done) => void channel.write(Buffer.concat(writes.map(({ chunk }) => chunk)), done),
    final(done) {
      channel.end();
      done();
    },
    destroy(error, done) {
      // A channel closes only once it has been read to its end.
      channel.removeAllListeners('data').resume().destroy();
      done(error);
    },
  });
  channel.on('data', (chunk) => stream.push(chunk) || channel.pause());
  channel.on('end', () => stream.push(null));
  channel.on('close', () => stream.destroy());
  channel.on('error', (error) => stream.destroy(error));
  return stream;
}
