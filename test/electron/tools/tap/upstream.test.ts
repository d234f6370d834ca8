import { afterAll, beforeAll, expect, test } from 'vitest';
import { sendStartup } from '../../../../electron/tools/tap/upstream.ts';
import { createTlsCluster } from '../../../support/tls.ts';

let server: Awaited<ReturnType<typeof createTlsCluster>>;
beforeAll(async () => {
  server = await createTlsCluster([
    'hostnossl all tls_only all reject',
    'hostssl all plain_only all reject',
    'host all nobody all reject',
  ]);
});
afterAll(() => server.cluster.remove());

async function greet(user: string, mode: string, rootCert?: string) {
  const packet = Buffer.from(`\0\0\0\0\0\x03\0\0user\0${user}\0\0`);
  packet.writeUInt32BE(packet.length);
  const target = { ...server.cluster.target(), tls: { mode, rootCert } };
  const answer = await sendStartup(target, target, packet, new AbortController().signal);
  answer.server.destroy();
  return { encrypted: 'encrypted' in answer.server, refused: answer.refused };
}

test.each([
  ['anyone', 'allow', { encrypted: false, refused: false }],
  ['tls_only', 'allow', { encrypted: true, refused: false }],
  ['anyone', 'prefer', { encrypted: true, refused: false }],
  ['plain_only', 'prefer', { encrypted: false, refused: false }],
  ['plain_only', 'require', { encrypted: true, refused: true }],
  ['nobody', 'prefer', { refused: true }],
])("for %s with sslmode=%s the tap follows libpq's order", async (user, mode, expected) => {
  expect(await greet(user, mode)).toMatchObject(expected);
});

test('a certificate for another host stops the tap before it sends anything', async () => {
  await expect(greet('anyone', 'verify-full', server.authority.rootCert)).rejects.toThrow('not for 127.0.0.1');
});
