// pgbench through the tap and through a plain relay, taking turns.

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { promisify } from 'node:util';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { Tap } from '../../electron/tools/tap/tap.ts';
import { findPgbench } from '../support/programs.ts';
import { median, medians, report, short } from './figures.ts';

const ROUNDS = 5;

export async function tap(target: Target) {
  const { host, user, password, database } = target;
  const env = { ...process.env, PGHOST: host, PGUSER: user, PGPASSWORD: password, PGDATABASE: database };
  const pgbench = (port: number, ...args: string[]) =>
    promisify(execFile)(findPgbench(), ['-p', String(port), ...args], { env });
  const rate = async (port: number, mode: string) =>
    Number(/tps = ([\d.]+)/.exec((await pgbench(port, '-n', '-S', '-c4', '-T1', '-M', mode)).stdout)[1]);

  await pgbench(target.port, '-i');
  const plain = createServer({ noDelay: true }, (client) => {
    const server = connect({ host, port: target.port, noDelay: true });
    client.on('error', () => server.destroy()).pipe(server);
    server.on('error', () => client.destroy()).pipe(client);
  }).listen(0, '127.0.0.1');
  await once(plain, 'listening');
  const session = new Session({ target, queue: { table: 'pgbench_branches', channels: ['bell'] } });
  await session.start();
  const tapped = await Tap.start(session, target);

  console.log(`\npgbench -S with 4 clients, through the tap (${ROUNDS} rounds a side)`);
  for (const mode of ['simple', 'extended']) {
    const cpu = [[], []];
    const side = (port: number, index: number) => async () => {
      const before = process.cpuUsage();
      const perSecond = await rate(port, mode);
      const { user, system } = process.cpuUsage(before);
      cpu[index].push((user + system) / perSecond);
      return perSecond;
    };
    const [own, baseline] = await medians(ROUNDS, [tapped.port, plain.address().port].map(side));
    const cause = cpu.map((each) => short(median(each))).join(' µs of CPU a statement, not ');
    report('`pgbench -S` tapped; a plain relay', { own, baseline, unit: '/s', least: 0.8, cause });
  }
  plain.close();
  await tapped.close();
  await session.close();
  await pgbench(target.port, '-i', '-I', 'd');
}
