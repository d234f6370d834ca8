import { expect, test } from 'vitest';
import { reduceStatement } from '../../../../electron/engine/probes/statement-kind.ts';

test.each([
  ['LISTEN Jobs', 'listen', ['jobs']],
  ['/* app */ listen "jobs:insert"; LISTEN"A ""b"""', 'listen', ['jobs:insert', 'A "b"']],
  ['UNLISTEN *', 'unlisten', []],
  ['UNLISTEN *; LISTEN é', 'listen', ['é']],
  ["SELECT 'x; LISTEN secret'", 'heartbeat', []],
  ["UPDATE t SET a = $q$; listen secret$q$, b = '; listen cut off", 'other', []],
  ['SELECT 1;', 'heartbeat', []],
  ['-- ping', 'heartbeat', []],
  ['', 'other', []],
  ['SELECT id FROM app."jobs" FOR UPDATE\n SKIP LOCKED', 'claim', []],
  ['SELECT id FROM other_jobs FOR UPDATE SKIP LOCKED', 'other', []],
  ['SELECT count(*) FROM jobs', 'other', []],
  ['insert into JOBS values (1)', 'insert', []],
])('%j is %s', (statement, kind, channels) => {
  expect(reduceStatement(statement, 'jobs')).toMatchObject({ kind, channels });
});
