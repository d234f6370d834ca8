import { expect, test } from 'vitest';
import { buildReport } from '../../../shared/report/report.ts';
import { createDatabase } from '../../support/database.ts';
import { makeSecrets, plantSecrets, prepareSecrets } from '../../support/secrets.ts';
import { watching } from '../../support/session.ts';

test('a live report holds each secret only when its kind is revealed', async () => {
  const [db, secrets] = [await createDatabase(), makeSecrets()];
  const profile = await prepareSecrets(db, secrets);
  const { session } = await watching(db, { queue: { table: undefined, channels: [], profile } });
  await plantSecrets(db, secrets, session);
  const source = { state: session.state, info: session.info, endedAt: Date.now() };
  for (const format of ['html', 'markdown']) {
    const leaked = (reveal) => {
      const text = buildReport(source, { format, reveal });
      return Object.keys(secrets).filter((kind) => text.includes(secrets[kind]));
    };
    const plain = buildReport(source, { format });
    expect(plain).toMatch(/The worker \S+application 1\S+ \(pid \d+\) began to listen/);
    expect(plain).toMatch(/(<h3>|### )Job \d+ .* was committed/);
    expect(plain).toContain('the table could not be read');
    for (const own of [db.name, session.info.address]) expect(plain).not.toContain(own);
    expect(leaked(undefined)).toEqual([]);
    expect(leaked({ values: true })).toEqual(['payload', 'job']);
    expect(leaked({ identities: true })).toEqual(['role', 'host']);
    expect(leaked({ errors: true })).toEqual(['error']);
  }
});
