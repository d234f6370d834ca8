import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, startCli, temporaryFolder } from '../../../support/cli.ts';
import { clientOf, socketBridge } from '../client.ts';
import { createQueue, ENQUEUE, QUEUE } from './queue.ts';

/** Both halves are looked for, since a misread string may be cut in the middle. */
const PLANTED = /plantedhead|plantedtail/i;
const RIGHT = 'plantedhead-plantedtail';
const WRONG = 'plantedtail-plantedhead';

async function plant() {
  const db = await createQueue();
  const role = await db.createRole('GRANT ALL ON jobs TO %ROLE%');
  await db.sql(`ALTER ROLE ${role.name} PASSWORD '${RIGHT}'; ${ENQUEUE}`);
  const { host, port, database, user } = role.target;
  const place = `${host}:${port}/${database}`;
  const pairs = `host=${host} port=${port} dbname=${database} user=${user}`;
  return { user, place, pairs, bare: `postgres://${user}@${place}` };
}

function privateFile(contents: string) {
  const path = join(temporaryFolder(), 'secret');
  writeFileSync(path, contents, { mode: 0o600 });
  return path;
}

const WAYS = {
  URL: ({ user, place }, password) => ({ args: [`postgres://${user}:${password}@${place}`] }),
  'key=value': ({ pairs }, password) => ({ args: [`${pairs} password='${password}'`] }),
  PGPASSWORD: ({ bare }, password) => ({ args: [bare], env: { PGPASSWORD: password } }),
  '.pgpass': ({ bare }, password) => ({ args: [bare], env: { PGPASSFILE: privateFile(`*:*:*:*:${password}\n`) } }),
  'a password command': ({ bare }, password) => ({
    args: [bare, '--password-command', `cat '${privateFile(password)}' | tee /dev/stderr`],
  }),
};

function storedFiles() {
  const folder = process.env.DOORBELL_HOME;
  return readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
}

test.each(Object.keys(WAYS))('a password given by %s is in no output, frame or stored file', async (way) => {
  const db = await plant();
  const seen = [];
  for (const [password, code] of [
    [RIGHT, 0],
    [WRONG, 2],
  ]) {
    const { args, env } = WAYS[way](db, password);
    const results = await Promise.all([
      runCli(['watch', ...args, ...QUEUE, '--json', '--for', '1ms'], env),
      runCli(['connections', 'test', ...args, ...QUEUE], env),
    ]);
    expect(results).toMatchObject([{ code }, { code }]);
    seen.push(results, await runCli(['connections', 'save', 'shop', ...args], env), storedFiles());
  }

  const { args, env } = WAYS[way](db, RIGHT);
  const cli = startCli([...args, ...QUEUE, '--no-open'], env);
  const client = clientOf(await socketBridge(await cli.url()));
  const state = await client.ask('app.state');
  await client.show(state.sessions[0].sessionId);
  await client.frame((frame) => frame.listener.phase === 'listening');
  const list = await client.ask('connection.list');
  expect(list.connections).toHaveLength(1);
  seen.push(state, list, client.events, await cli.stop(), await runCli(['connections']), storedFiles());
  expect(JSON.stringify(seen)).not.toMatch(PLANTED);
});

test('a password in a malformed string is in no output, reply or stored file', async () => {
  const { user, place, pairs, bare } = await plant();
  const malformed = [
    ...['@', '/', '#', '?', '%', ' '].map((mark) => `postgres://${user}:plantedhead${mark}plantedtail@${place}`),
    `postgres:/${user}:${RIGHT}@${place}`,
    `mysql://${user}:${RIGHT}@${place}`,
    `${user}:${RIGHT}@${place}`,
    `"postgres://${user}:${RIGHT}@${place}`,
    `${bare}?password=plantedhead&plantedtail`,
    `${pairs} password=plantedhead plantedtail`,
    `${pairs} password=plantedhead plantedtail=x`,
    `${pairs} password='${RIGHT}`,
    `${pairs} pasword=${RIGHT}`,
    `${pairs};password=${RIGHT}`,
  ];
  // Whatever is left unsaid leads to the test's own server.
  const env = { PGHOST: '127.0.0.1', PGPORT: new URL(bare).port };
  await runCli(['connections', 'save', 'first', bare]);
  const cli = startCli(['--no-open'], env);
  const client = clientOf(await socketBridge(await cli.url()));
  for (const [index, connection] of malformed.entries()) {
    const route = { connection };
    const draft = {
      name: `w${index}`,
      colour: 'grey',
      environment: 'local',
      route,
      queue: { channels: ['bell'] },
      passive: false,
      workers: [],
    };
    const seen = await Promise.all([
      runCli(['connections', 'save', `c${index}`, connection], env),
      client.request('connection.save', { draft, keepPassword: true }),
    ]);
    expect.soft(JSON.stringify([seen, storedFiles()]), connection).not.toMatch(PLANTED);
    // Nothing is dialled for a string that is refused.
    if (seen[0].code !== 2) continue;
    const refusals = await Promise.all([
      runCli(['watch', connection, ...QUEUE, '--for', '1ms'], env),
      client.request('session.open', { draft }),
    ]);
    expect.soft(JSON.stringify(refusals), connection).not.toMatch(PLANTED);
  }
  expect(JSON.stringify([client.events, await cli.stop()])).not.toMatch(PLANTED);
});

test("a password is on no child's command line", async () => {
  const { user, place } = await plant();
  const log = join(temporaryFolder(), 'children');
  // The password command is itself a child, so this lists at least one.
  const command = `ps -A -o ppid= -o args= -ww | awk -v parent=$PPID '$1 == parent' >> '${log}'; cat '${privateFile(RIGHT)}'`;
  const url = `postgres://${user}:${WRONG}@${place}`;
  expect((await runCli(['watch', url, ...QUEUE, '--for', '1ms', '--password-command', command])).code).toBe(0);
  const children = readFileSync(log, 'utf8');
  expect(children).toContain('awk');
  expect(children).not.toMatch(PLANTED);
});
