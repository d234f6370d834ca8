import { once } from 'node:events';
import { request } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startWebHost } from '../../../../electron/hosts/web/web-host.ts';
import { UserError } from '../../../../shared/user-error.ts';
import { greetingIn, openSocket, startWeb } from '../client.ts';

async function statusOf(origin: string, options: object) {
  const [response] = await once(request(origin, options).end(), 'response');
  return response.resume().statusCode;
}

/** The first thing that the host says, or the code that it closes with. */
async function answerTo(origin: string, greeting: unknown) {
  const socket = openSocket(origin);
  await once(socket, 'open');
  socket.send(typeof greeting === 'string' ? greeting : JSON.stringify(greeting));
  return Promise.race([
    once(socket, 'message').then(([data]) => JSON.parse(String(data))),
    once(socket, 'close').then(([code]) => code),
  ]);
}

test('serves the built page on loopback under a strict policy, without the token', async () => {
  const { url, origin } = await startWeb();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{32}$/);
  const response = await fetch(url);
  expect(response.headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self';.*connect-src 'self'$/,
  );
  expect(response.headers.get('set-cookie')).toBeNull();
  expect(await response.text()).not.toContain(greetingIn(url).token);
  expect((await fetch(`${origin}/main.js`)).headers.get('content-type')).toContain('text/javascript');
});

test('serves nothing but the built files', async () => {
  const { origin } = await startWeb();
  for (const path of ['/../desktop/main.cjs', '/..%2f..%2fpackage.json', '//', '/%']) {
    expect(await statusOf(origin, { path }), path).toBe(404);
  }
  expect(await statusOf(origin, { method: 'POST' })).toBe(405);
});

test('refuses a foreign Host or Origin, and allows a tunnel', async () => {
  const { origin } = await startWeb();
  for (const headers of [
    { host: 'site.example' },
    { host: 'localhost.site.example' },
    { origin: 'http://site.example' },
  ]) {
    expect(await statusOf(origin, { headers })).toBe(403);
  }
  expect(await statusOf(origin, { headers: { host: 'localhost:9000' } })).toBe(200);

  const rebound = { origin: 'http://site.example', headers: { host: 'site.example' } };
  for (const options of [{}, { origin: 'null' }, { origin: 'http://127.0.0.1:1' }, rebound]) {
    await expect(once(openSocket(origin, options), 'open')).rejects.toThrow('403');
  }
});

test('the token works again and again, and nothing else does', async () => {
  const { url, origin } = await startWeb();
  const { token } = greetingIn(url);
  for (let tab = 0; tab < 2; tab++) expect(await answerTo(origin, { token })).toEqual({ type: 'welcome', token });
  const request = { id: 1, name: 'app.state', input: {} };
  for (const greeting of [
    { token: '' },
    { token: `${token}x` },
    { token: 'x'.repeat(32) },
    { code: token },
    request,
    'null',
    '{',
  ]) {
    expect(await answerTo(origin, greeting)).toBe(1008);
  }
});

test('a launch code works once, and not for long', async () => {
  const { url, origin, launchUrl } = await startWeb();
  const { token } = greetingIn(url);
  const [first, second] = [launchUrl(), launchUrl()];
  expect(first).not.toContain(token);
  expect(await answerTo(origin, greetingIn(first))).toEqual({ type: 'welcome', token });
  expect(await answerTo(origin, greetingIn(first))).toBe(1008);

  vi.setSystemTime(Date.now() + 180_000);
  onTestFinished(() => void vi.useRealTimers());
  expect(await answerTo(origin, greetingIn(second))).toBe(1008);
});

test('a port in use and a missing build each name their cause', async () => {
  const { origin, workspace } = await startWeb();
  const port = Number(new URL(origin).port);
  const taken = startWebHost({ workspace, port, rendererDir: 'dist/renderer' });
  await expect(taken).rejects.toThrow(UserError);
  await expect(taken).rejects.toThrow(`Port ${port} is already in use`);
  await expect(startWebHost({ workspace, rendererDir: 'dist/nowhere' })).rejects.toThrow('npm run build');
});
