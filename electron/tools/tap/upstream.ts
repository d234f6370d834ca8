import type { Duplex } from 'node:stream';
import { isSocketFolder, reach } from '../../engine/connect/reach.ts';
import { Refusal } from '../../engine/connect/refusal.ts';
import type { Address, Target, TlsSettings } from '../../engine/connect/target.ts';
import { offersTls, startTls } from '../../engine/connect/tls.ts';
import { readTlsFiles } from '../../engine/connect/tls-files.ts';
import { message } from './framer.ts';
import { take } from './greeting.ts';

const SASL_OFFER = 10;
const LONGEST_OPENING = 30_000;

/** What the route itself would tell the server about whoever uses the tap. */
export async function identityOf(target: Target): Promise<string | null> {
  if (target.dial) return 'an SSH tunnel';
  if ([target, ...(target.fallbacks ?? [])].some(isSocketFolder)) return 'a Unix socket';
  const tls = tlsAt(target, target);
  return tls && (await readTlsFiles(tls)).files.cert ? 'a client certificate' : null;
}

function tlsAt({ tls }: Target, address: Address): TlsSettings | undefined {
  return isSocketFolder(address) || tls?.mode === 'disable' ? undefined : tls;
}

/** Sends a worker's first packet. `opening` is the server's first answer, fit for a worker without TLS. */
export async function greetServer(target: Target, address: Address, packet: Buffer, signal: AbortSignal) {
  const attempt = async (tls?: TlsSettings) => {
    const server = await open(target, address, tls, signal);
    server.write(packet);
    return { server, ...(await readOpening(server)) };
  };
  const tls = tlsAt(target, address);
  const first = await attempt(tls?.mode === 'allow' ? undefined : tls);
  if (!first.refused || (tls?.mode !== 'allow' && tls?.mode !== 'prefer')) return first;
  first.server.destroy();
  return attempt(tls.mode === 'allow' ? tls : undefined);
}

export async function sendCancel(target: Target, address: Address, packet: Buffer, signal: AbortSignal) {
  const tls = tlsAt(target, address);
  const server = await open(target, address, tls?.mode === 'allow' ? undefined : tls, signal);
  server.write(packet);
  // The server closes once it has acted, and clients wait for that.
  await take(server, 1);
  server.destroy();
}

async function open(target: Target, address: Address, tls: TlsSettings | undefined, signal: AbortSignal) {
  const socket = (await reach(address, target.dial, signal)).on('error', () => {});
  signal.addEventListener('abort', () => socket.destroy());
  if (signal.aborted) socket.destroy();
  if (!tls) return socket;
  if (tls.negotiation === 'direct' || (await offersTls(socket, signal))) {
    return (await startTls(socket, address.host, tls, signal)).stream;
  }
  if (tls.mode === 'prefer' || tls.mode === 'allow') return socket;
  throw new Refusal('NO_TLS', `the server does not offer TLS, which sslmode=${tls.mode} needs`, 'turn on its ssl');
}

async function readOpening(server: Duplex): Promise<{ opening: Buffer; refused: boolean }> {
  const messages: Buffer[] = [];
  for (;;) {
    const head = await take(server, 5);
    const body = head && head.readUInt32BE(1) <= LONGEST_OPENING && (await take(server, head.readUInt32BE(1) - 4));
    if (!head || !body) throw new Error('the server did not answer the start-up');
    const type = head.toString('latin1', 0, 1);
    const offersSasl = type === 'R' && body.length >= 4 && body.readInt32BE() === SASL_OFFER;
    // libpq gives up when channel binding is offered on a connection without TLS.
    const fit = offersSasl ? Buffer.from(body.toString('latin1').replace('SCRAM-SHA-256-PLUS\0', ''), 'latin1') : body;
    messages.push(message(type, fit));
    if (type === 'R' || type === 'E') return { opening: Buffer.concat(messages), refused: type === 'E' };
  }
}
