import { expect, test } from 'vitest';
import { parseDefinition, profileJsonSchema } from '../../../shared/profiles/definition.ts';
import { SMALL_PROFILE } from '../../support/profile.ts';

const PROFILE = {
  ...SMALL_PROFILE,
  name: 'mail',
  table: { schema: 'public', name: 'mail' },
};
const withChange = (change) => JSON.stringify({ ...PROFILE, ...change }, null, 2);

test('a BOM and CRLF change nothing', () => {
  const saved = `\ufeff${withChange({}).replaceAll('\n', '\r\n')}`;
  expect(parseDefinition(saved, 'p.json')).toEqual(parseDefinition(withChange({}), 'p.json'));
});

test.each([
  [/at key\.type \(expected one of "integer"/, withChange({ key: { column: 'id', type: 'bigint' } })],
  [/at state \(expected string, but it is missing\)/, withChange({ state: undefined })],
  [/at channels\[1\] \(expected string, received number\)/, withChange({ channels: ['a', 1] })],
  [/at fields\.dueat \(there is no such field\)/, withChange({ fields: { dueat: 'j.at' } })],
  [/at actions\.claim\.sql \(expected string/, withChange({ actions: { claim: { sql: 1 } } })],
  [/expected either "table" or "detect"/, withChange({ table: undefined })],
  [/at its top \(expected object/, '[]'],
  [/is not valid JSON at position 14 \(line 2\)/, '{"version":1,\n}'],
  [/it is empty/, '\r\n'],
  [/does not start with \{/, `// mail\n${withChange({})}`],
  [/newer release \(version 2; this one reads 1\)/, withChange({ version: 2, novelty: true })],
  [/larger than 1 MB/, withChange({ name: 'é'.repeat(500_000) })],
  [/nested more than 64 deep/, `${'['.repeat(65)}${']'.repeat(65)}`],
])('a broken profile is refused with its file and %s', (cause, text) => {
  expect(() => parseDefinition(text, 'p.json')).toThrow(cause);
  expect(() => parseDefinition(text, 'p.json')).toThrow(/^The profile p\.json /);
});

// To write it again: npx vitest run test/shared/profiles/definition.test.ts --update
test('the published JSON Schema is current', async () => {
  await expect(`${JSON.stringify(profileJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
    '../../../docs/profile.schema.json',
  );
});
