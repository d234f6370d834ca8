import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, existsSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { CLI, cleanEnvironment, runCli, temporaryFolder } from '../../../support/cli.ts';
import { ringingQueue } from '../../../support/fixture.ts';
import { onTerminal } from './terminal.ts';

const SAMPLE = 'renderer/features/recording/missed-wake.jsonl';
const ESCAPE = '\x1b';

/** Every command that prints to stdout and ends by itself. */
const RUNS = [
  { line: '--help', plain: true },
  { line: 'discover' },
  { line: 'watch --for 100ms' },
  { line: 'doctor --for 100ms', progress: 'Watching the queue' },
  { line: 'why --job 1' },
  { line: 'jobs' },
  { line: 'step --allow-writes' },
  { line: `replay ${SAMPLE} --json`, plain: true },
  { line: 'connections' },
  { line: 'connections test', progress: 'Testing…' },
  { line: 'lab run case-1', progress: 'Measuring case-1' },
  { line: 'drill --allow-writes --only wake -- node docs/worker.js', progress: '[1/1] wake…' },
];

async function prepare(line = '') {
  const db = await ringingQueue();
  await db.sql("INSERT INTO jobs (state) VALUES ('done')");
  if (line === 'connections') await runCli(['connections', 'save', 'shop', 'dbname=shop']);
  return { DATABASE_URL: db.url };
}

function start(line, env, stdout) {
  const child = spawn(process.execPath, [CLI, ...line.split(' ')], {
    env: { ...cleanEnvironment(), ...env },
    stdio: ['ignore', stdout, 'pipe'],
  });
  const ended = Promise.all([once(child, 'close'), text(child.stderr)]);
  return { child, ended: ended.then(([[code], stderr]) => ({ code, stderr })) };
}

test.each(RUNS)(
  'doorbell $line has colour and progress on a terminal only, and says when its output cannot be written',
  async ({ line, plain = false, progress }) => {
    const env = await prepare(line);
    const { code, screen } = await onTerminal(line.split(' '), { env: { ...env, NO_COLOR: '' } }).exited;
    expect([code, screen.includes(ESCAPE)], screen).toEqual([0, !plain]);
    if (progress) expect(stripVTControlCharacters(screen)).toContain(progress);
    const { child, ended } = start(line, env, 'pipe');
    expect(await text(child.stdout)).not.toContain(ESCAPE);
    expect(await ended).toEqual({ code: 0, stderr: '' });
    expect(await start(line, env, openSync(SAMPLE, 'r')).ended).toEqual({
      code: 2,
      stderr: expect.stringMatching(/^The output could not be written [^\n]+\n$/),
    });
  },
);

// One that prints as it goes, one that prints in pages, and one that shows progress.
test.each(['watch --for 100ms', 'jobs', 'connections test'])(
  'doorbell %s has no colour under NO_COLOR, and is quiet on a closed pipe',
  async (line) => {
    const env = await prepare();
    expect((await onTerminal(line.split(' '), { env }).exited).screen).not.toContain(ESCAPE);
    const { child, ended } = start(line, env, 'pipe');
    child.stdout.destroy();
    expect(await ended).toEqual({ code: 0, stderr: '' });
  },
);

test('the lab tells a terminal how its start goes', async () => {
  const terminal = onTerminal(['lab', '--no-open']);
  await terminal.answer('The lab is ready.', '\x03');
  expect((await terminal.exited).screen).toContain('Starting a disposable PostgreSQL…');
});

test('a report tells a terminal how far it has read', async () => {
  const [recording, out] = ['slow.jsonl', 'slow.md'].map((name) => join(temporaryFolder(), name));
  execFileSync('mkfifo', [recording]);
  const terminal = onTerminal(['report', recording, '--out', out]);
  const lines = readFileSync(SAMPLE, 'utf8').split(/(?<=\n)/);
  const feed = createWriteStream(recording);
  await once(feed, 'open');
  await expect.poll(() => feed.write(lines.shift()) && terminal.shows('Read 0 MB…'), { interval: 500 }).toBe(true);
  feed.end(lines.join(''));
  expect([(await terminal.exited).code, existsSync(out)]).toEqual([0, true]);
});

test('doctor breaks its lines between words on a terminal, and not in a pipe', async () => {
  const [args, env] = [['doctor', '--for', '100ms'], await prepare()];
  const { screen } = await onTerminal(args, { env }).exited;
  expect(screen.split('\r\n').filter((line) => line.length > 80 && !line.startsWith('remedy'))).toEqual([]);
  const passed = (await runCli(args, env)).lines.find((line) => line.startsWith('pass'));
  expect(passed.length).toBeGreaterThan(80);
  expect(screen.replace(/\r\n +/g, ' ')).toContain(passed);
});
