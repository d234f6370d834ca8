import { describe, expect, test } from 'vitest';
import { runCli } from '../../../support/cli.ts';
import { relayTo } from '../../../support/relay.ts';
import { createQueue, ENQUEUE, QUEUE, startWatch } from './queue.ts';

const at = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/);
const HOSTILE = '\x1b[2J\r\n\x9b\u202e\u2028é';

describe('JSON Lines', () => {
  test('a job gives its hint, row, verdict and decision, and the summary comes last', async () => {
    const db = await createQueue();
    const [{ pid }] = await db.sql("SELECT setval('jobs_id_seq', 9007199254740992), pg_backend_pid() AS pid");
    const cli = await startWatch([db.url, ...QUEUE, '--json']);
    await db.sql(ENQUEUE);
    await cli.waitFor(() => cli.events('verdict').length > 0);
    expect(await cli.stop()).toMatchObject({ code: 0, stderr: '' });

    const id = '9007199254740993';
    expect(cli.events('hint')).toEqual([{ type: 'hint', at, channel: 'bell', payload: id, pid }]);
    expect(cli.events('row')).toMatchObject([{ id, state: 'ready', status: 'pending' }]);
    expect(cli.events('verdict')).toMatchObject([{ id, wake: 'named' }]);
    expect(cli.events('decision')).toMatchObject([{ id, next: 'claim', reason: expect.any(String) }]);
    expect(cli.events('inspection')[0]).toMatchObject({ cause: 'initial', disposition: 'complete' });
    expect(cli.events('phase').map(({ phase }) => phase)).toContain('listening');
    for (const event of cli.events()) expect(event).toMatchObject({ at });
    expect(cli.events().at(-1)).toEqual({ type: 'summary', at, hints: 1, rows: 1, gaps: 0 });
  });

  test('where payloads keep matching ids, it offers once to read them so', async () => {
    const db = await createQueue();
    const cli = await startWatch([db.url, '--table', 'jobs', '--channel', 'bell', '--json']);
    for (let jobs = 1; jobs <= 8; jobs++) {
      await db.sql(ENQUEUE);
      await cli.waitFor(() => cli.events('verdict').length === jobs);
    }
    expect((await cli.stop()).stderr).toMatch(/^[^\n]+Add --payload id[^\n]+\n$/);
  });

  test('a channel needs no table, and its payloads arrive intact yet printable', async () => {
    const db = await createQueue();
    const cli = await startWatch(['--channel', 'one', '--channel', 'Two words', '--json'], { DATABASE_URL: db.url });
    await db.sql("SELECT pg_notify('one', $1), pg_notify('Two words', '')", [HOSTILE]);
    await cli.waitFor(() => cli.events('hint').length === 2);
    expect(cli.events('hint')).toMatchObject([{ payload: HOSTILE }, { channel: 'Two words', payload: '' }]);
    expect(cli.lines.join('')).toMatch(/^[ -~é]+$/);
  });

  test('a table needs no channel, and --reconcile finds its rows', async () => {
    const db = await createQueue();
    const cli = await startWatch([db.url, '--table', 'jobs', '--reconcile', '100ms', '--json']);
    await db.sql('INSERT INTO jobs DEFAULT VALUES');
    expect(await cli.waitFor(() => cli.events('row')[0])).toMatchObject({ id: '1', foundBy: 'reconcile' });
  });

  test('a cut connection is a gap with ISO times', async () => {
    const { relay, url } = await relayTo(await createQueue());
    const cli = await startWatch([url, ...QUEUE, '--json']);
    relay.cut();
    expect(await cli.waitFor(() => cli.events('gap').find(({ to }) => to))).toMatchObject({ from: at, to: at });
  });

  test('--for ends by itself', async () => {
    const { code, lines } = await runCli(['watch', (await createQueue()).url, ...QUEUE, '--json', '--for', '0.1s']);
    expect(code).toBe(0);
    expect(JSON.parse(lines.at(-1))).toMatchObject({ type: 'summary', hints: 0 });
  });

  test.each(['SIGTERM', 'SIGHUP'] as const)('%s ends with the summary', async (signal) => {
    const cli = await startWatch([(await createQueue()).url, ...QUEUE, '--json']);
    expect((await cli.stop(signal)).code).toBe(0);
    expect(cli.events().at(-1)?.type).toBe('summary');
  });
});

describe('readable output', () => {
  test('is aligned, plain in a pipe, and keeps payloads as text', async () => {
    const db = await createQueue();
    const cli = await startWatch([db.url, ...QUEUE]);
    await db.sql("SELECT pg_notify('bell', $1)", [HOSTILE]);
    await db.sql(ENQUEUE);
    await cli.waitFor(() => cli.lines.some((line) => line.includes('named')));
    const { lines } = await cli.stop();

    const withoutTimes = lines.map((line) => line.slice('12:00:00.000  '.length));
    for (const start of [
      'hint        bell         "\\u001b[2J\\r\\n\\u009b\\u202e\\u2028é"',
      'hint        bell         "1"  ',
      'row         1            ready  ',
      'wake        1            named  ',
      'next        1            claim  ',
    ]) {
      expect(withoutTimes).toContainEqual(expect.stringContaining(start));
    }
    expect(withoutTimes.at(-1)).toBe('summary     2 hints, 1 row, 0 gaps');
    expect(lines.join('')).not.toMatch(/\p{Cc}/u);
    expect(lines.join('')).not.toContain(db.target.password);
  });

  test('counts a backlog instead of listing it', async () => {
    const db = await createQueue();
    await db.sql('INSERT INTO jobs SELECT generate_series(1, 3000)');
    const { lines } = await runCli(['watch', db.url, ...QUEUE, '--for', '100ms']);
    expect(lines.length).toBeLessThan(50);
    expect(lines).toContainEqual(expect.stringMatching(/row +\+2,99\d more +ready/));
    expect(lines.at(-1)).toContain('3,000 rows');
  });

  test.each([
    [{ FORCE_COLOR: '1' }, true],
    [{ FORCE_COLOR: '1', NO_COLOR: '1' }, false],
  ])('with %o, colour is %s', async (env, coloured) => {
    const { lines } = await runCli(['watch', (await createQueue()).url, ...QUEUE, '--for', '1ms'], env);
    expect(lines.at(-1)?.includes('\x1b[')).toBe(coloured);
  });
});
