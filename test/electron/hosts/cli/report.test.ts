import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, temporaryFolder } from '../../../support/cli.ts';
import { createDatabase } from '../../../support/database.ts';
import { makeSecrets, plantSecrets, prepareSecrets } from '../../../support/secrets.ts';
import { watching } from '../../../support/session.ts';

const SAMPLE = 'renderer/features/recording/missed-wake.jsonl';

test('a recording made with values gives a report with no secret, unless it is revealed', async () => {
  const [db, secrets, folder] = [await createDatabase(), makeSecrets(), temporaryFolder()];
  const profile = await prepareSecrets(db, secrets);
  const { session, recorder } = await watching(db, { queue: { table: undefined, channels: [], profile } });
  const recording = join(folder, 'night.jsonl');
  await recorder.start(recording, { values: true });
  await plantSecrets(db, secrets, session);
  await recorder.stop();
  const write = async (name, ...flags) => {
    const { code, stderr } = await runCli(['report', recording, '--out', join(folder, name), ...flags]);
    const text = readFileSync(join(folder, name), 'utf8');
    return { code, stderr, text, leaked: Object.keys(secrets).filter((kind) => text.includes(secrets[kind])) };
  };

  const html = await write('plain.HTML');
  expect(html).toMatchObject({ code: 0, leaked: [], text: expect.stringMatching(/^<!doctype.*missed-in-worker-gap/s) });
  expect(html.text).not.toContain(folder);
  expect(await write('plain.txt', '--format', 'md')).toMatchObject({ leaked: [], text: expect.stringMatching(/^# /) });
  expect((await write('all.md', '--reveal', 'all')).leaked).toEqual(['payload', 'job', 'role', 'host', 'error']);
  expect(await write('plain.HTML', '--reveal', 'all')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already exists'),
    text: html.text,
  });
});

test.each([
  [[], 'No recording is named'],
  [['night.jsonl'], 'name one with --out'],
  [['night.jsonl', '--out', '-', '--format', 'md'], 'not to standard output'],
  [[SAMPLE, '--out', 'absent/night.md'], 'cannot be written (no such file or directory)'],
  [['night.jsonl', '--out', 'night.pdf'], 'The format is not known'],
  [['night.jsonl', '--out', 'night.md', '--reveal', 'hosts'], '--reveal takes'],
])('report %j is refused', async (args, cause) => {
  expect(await runCli(['report', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});
