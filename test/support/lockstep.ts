import { once } from 'node:events';
import { createConnection, createServer } from 'node:net';

/**
 * A link on which all connections move in step: every answer is held until the server has answered all that was asked
 * and the client has fallen quiet. So `rounds` counts the round trips that a distant client would wait for.
 */
export async function lockstep(upstream, quietMs = 40) {
  const links = new Set();
  const count = { rounds: 0, passwords: 0 };
  let timer;

  function release() {
    if ([...links].some((link) => link.owed > 0)) return;
    if ([...links].some((link) => link.held.length > 0)) count.rounds++;
    for (const link of links) {
      const answer = Buffer.concat(link.held.splice(0));
      // The client answers SCRAM's challenge from another thread, and is waited for.
      if (!link.isLoggedIn && answer.includes('\0\0\0\x0br=')) link.owed = 1;
      if (answer.length > 0) link.client.write(answer);
      if (link.hasEnded && links.delete(link)) link.client.end();
    }
  }
  function stir() {
    clearTimeout(timer);
    // Sockets are read once more first, in case the quiet was this process's own stall.
    const mine = setTimeout(() => setImmediate(() => timer === mine && release()), quietMs);
    timer = mine;
  }

  const server = createServer({ noDelay: true }, (client) => {
    const socket = createConnection({ host: upstream.host, port: upstream.port, noDelay: true });
    const link = { client, held: [], owed: 0, isLoggedIn: false, hasEnded: false };
    links.add(link);
    const asked = messageTypes();
    const answered = messageTypes();
    client.on('data', (chunk) => {
      // After the login, each Query and each Sync earns one ReadyForQuery.
      if (link.isLoggedIn) link.owed += asked(chunk).filter((type) => type === 'Q' || type === 'S').length;
      else link.owed = 1;
      if (!link.isLoggedIn && chunk.includes('SCRAM-SHA-256')) count.passwords++;
      socket.write(chunk);
      stir();
    });
    socket.on('data', (chunk) => {
      link.held.push(chunk);
      if (link.isLoggedIn) link.owed -= answered(chunk).filter((type) => type === 'Z').length;
      else {
        link.isLoggedIn = chunk.includes('Z\0\0\0\x05I');
        // The server goes on from its proof of the password to ReadyForQuery unasked.
        link.hasProof ||= chunk.includes('R\0\0\0\x08\0\0\0\0') || chunk.includes('\0\0\0\x0cv=');
        if (link.isLoggedIn || !link.hasProof) link.owed = 0;
      }
      stir();
    });
    socket
      .on('error', () => {})
      .on('close', () => {
        Object.assign(link, { owed: 0, hasEnded: true });
        stir();
      });
    client
      .on('error', () => {})
      .on('close', () => {
        links.delete(link);
        socket.destroy();
      });
    stir();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { count, target: { ...upstream, port: server.address().port }, close: () => server.close() };
}

/** Gives the types of the protocol messages that each chunk of a stream completes. */
function messageTypes() {
  let rest = Buffer.alloc(0);
  return (chunk) => {
    const types = [];
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= 5 && rest.length > rest.readInt32BE(1)) {
      types.push(String.fromCharCode(rest[0]));
      rest = rest.subarray(1 + rest.readInt32BE(1));
    }
    return types;
  };
}
