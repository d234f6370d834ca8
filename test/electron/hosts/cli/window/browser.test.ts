import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, startCli, temporaryFolder } from '../../../../support/cli.ts';
import { createQueue, expectRefusal, QUEUE } from '../queue.ts';

const WINDOW_URL = /^http:\/\/127\.0\.0\.1:\d+\/#token=\S+$/;

test('--web prints its URL first, serves the window, and refuses a port in use', async () => {
  const cli = startCli([(await createQueue()).url, ...QUEUE, '--web', '--no-open']);
  const url = await cli.url();
  expect(url).toMatch(WINDOW_URL);
  expect(await (await fetch(url)).text()).toContain('main.js');
  expectRefusal(await runCli(['lab', '--no-open', '--port', new URL(url).port]), /already in use/);
  expect(await cli.stop()).toMatchObject({ code: 0, lines: [url] });
});

test.runIf(process.platform === 'linux')('with no display it says why, and the browser gets no token', async () => {
  const folder = temporaryFolder();
  const [browser, seen] = [join(folder, 'browser'), join(folder, 'seen')];
  writeFileSync(browser, `#!/bin/sh\necho "$1" > ${seen}.part && mv ${seen}.part ${seen}`, { mode: 0o755 });
  const cli = startCli([(await createQueue()).url, ...QUEUE], { BROWSER: browser });
  expect(await cli.url()).toMatch(WINDOW_URL);
  await cli.waitFor(() => existsSync(seen));
  expect(readFileSync(seen, 'utf8')).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#code=[^&]+$/);
  expect((await cli.stop()).stderr).toMatch(/^Using the browser, because there is no display\n/);
});

test('the lab without server binaries still serves the window, and gives the install command', async () => {
  const cli = startCli(['lab', '--web', '--no-open'], { DOORBELL_PG_BIN: temporaryFolder() });
  await cli.waitFor(() => /install them with: .*postgresql/.test(cli.stderr()));
  expect((await fetch(await cli.url())).status).toBe(200);
  expect((await cli.stop()).code).toBe(0);
});

test.each([
  ['SIGINT', 'data/postmaster.pid'],
  ['SIGTERM', 'data/postmaster.pid'],
  ['SIGHUP', 'data'],
] as const)('%s removes the lab once it has %s', async (signal, file) => {
  const TMPDIR = temporaryFolder();
  // Under root, the server runs as another user.
  chmodSync(TMPDIR, 0o755);
  const cli = startCli(['lab', '--web', '--no-open'], { TMPDIR });
  await cli.waitFor(() => readdirSync(TMPDIR).some((lab) => existsSync(join(TMPDIR, lab, file))));
  expect((await cli.stop(signal)).code).toBe(0);
  expect(readdirSync(TMPDIR)).toEqual([]);
});
