import { expect, test } from 'vitest';
import { explainLoginFailure } from '../../../../electron/engine/connect/ssh/failures.ts';
import { explainConnectFailure } from '../../../../electron/engine/postgres/errors.ts';
import { pretendPlatform } from '../../../support/platform.ts';

test.each([
  ['darwin', /no route to .*Privacy & Security > Local Network/],
  ['linux', /no route to [^;]*; check your network and VPN/],
])('on %s a database or bastion with no route gets advice of its own', (platform, advice) => {
  pretendPlatform(platform);
  const error = Object.assign(new Error('connect EHOSTUNREACH'), { code: 'EHOSTUNREACH' });
  expect(explainConnectFailure(error, { host: 'db', port: 5432 }).message).toMatch(advice);
  expect(explainLoginFailure(error, { host: 'bastion', port: 22 }).message).toMatch(advice);
});
