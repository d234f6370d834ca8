import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hopsTo } from '../../../../../electron/engine/connect/ssh/hops.ts';
import { pretendPlatform } from '../../../../support/platform.ts';
import { sshHome } from '../../../../support/sshd.ts';

function resolve(config, destination = 'db1', home = sshHome()) {
  home.write('config', config);
  return hopsTo({ destination, env: home.env });
}

test.each([
  'Host db?\n HostName %h.test # note\n Port 2201\nHost *\n Port 2202\n User ops',
  'Host db1?\n Port 1\nHost * !db1\n Port 2\nHost a db1\n\tport = 3',
  'Host db1\n HostName real.test\nMatch host real.test !user nobody\n Port 4\nMatch all\n User ops',
  'Host other\n ProxyCommand false\nHost db1\n ProxyJump none\nHost *\n ProxyCommand false',
])('reads %j as ssh does', (config) => {
  const home = sshHome();
  const [{ host, port, user }] = resolve(config, 'db1', home);
  const theirs = `${execFileSync('ssh', ['-TGF', home.path('config'), 'db1'])}`.split('\n');
  expect(theirs).toEqual(expect.arrayContaining([`hostname ${host}`, `port ${port}`, `user ${user}`]));
});

test.each([
  [' "me@corp@db1:2200" ', { user: 'me@corp', host: 'db1', port: 2200 }],
  ['ssh://me@[::1]:2200', { user: 'me', host: '::1', port: 2200 }],
  ['ssh db1', { user: 'ops', host: 'db1', port: 7 }],
])('what is typed, %s, comes before the file', (destination, hop) => {
  expect(resolve('User ops\nPort 7', destination)).toMatchObject([hop]);
});

test.each([
  ['ProxyCommand nc %h %p', /use ProxyCommand, which Doorbell does not support/],
  ['ProxyJump db1', /loop/],
  ['Include config', /includes itself/],
  ['\nUser "ops', /unclosed quote.*line 2/],
  ['Port ssh', /number from 1/],
  ['IdentityFile %C', /no value for %C/],
])('refuses %j by name', (config, message) => {
  expect(() => resolve(config)).toThrow(message);
});

test("on Windows the agent is OpenSSH's pipe, unless another or none is named", () => {
  pretendPlatform('win32');
  const home = sshHome();
  expect(resolve('', 'db1', home)).toMatchObject([{ agent: '\\\\.\\pipe\\openssh-ssh-agent' }]);
  expect(hopsTo({ destination: 'db1', env: { ...home.env, SSH_AUTH_SOCK: 'own' } })).toMatchObject([{ agent: 'own' }]);
  expect(resolve('IdentityAgent none')).toMatchObject([{ agent: undefined }]);
});

test('a password in the destination is not echoed', () => {
  expect(() => resolve('', 'me:hunter2@db1')).toThrow(/^The SSH host is not understood(?!.*hunter2)/);
});

test('Match exec never runs, and is refused only where it could change the outcome', () => {
  const home = sshHome();
  const exec = `exec "touch ${home.path('ran')}"`;
  expect(() => resolve(`Match ${exec}\n Port 1`, 'db1', home)).toThrow(/"Match exec" \(.*line 1\)/);
  for (const config of [`Match ${exec} host other\n Port 1`, `Port 22\nMatch ${exec}\n Port 1\n ForwardAgent yes`]) {
    expect(resolve(config, 'db1', home)).toMatchObject([{ port: 22 }]);
  }
  expect(existsSync(home.path('ran'))).toBe(false);
});
