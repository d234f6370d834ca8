import { expect, test } from 'vitest';
import { blankDraft, fieldsOf, withoutPasswords } from '../../../../renderer/features/connect/fields.ts';

test.each([
  ['postgres://app@db:5432/shop', 'postgres://app@db:5432/shop'],
  ['postgres://localhost:5432/shop', 'postgres://localhost:5432/shop'],
  ['postgres://app:s3@c/r:et@db/shop', 'postgres://app@db/shop'],
  ['postgres://app:half-typed', ''],
  ['postgres://app:1234', ''],
  ['postgres://db/shop?pass%77ord=secret', ''],
  ['host=db PASSWORD = secret', ''],
])('of %s, a reload keeps "%s"', (connection, kept) => {
  const typed = { ...fieldsOf(blankDraft({ channels: [] })), connection, listenConnection: connection, password: 'x' };
  expect(withoutPasswords(typed)).toMatchObject({ connection: kept, listenConnection: kept, password: '' });
});
