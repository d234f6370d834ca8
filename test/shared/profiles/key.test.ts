import { expect, test } from 'vitest';
import { parseKey } from '../../../shared/profiles/key.ts';

const UUID = '0b7e6f0e-8a57-4c1e-9a0f-3d2c1b0a9f8e';

test.each([
  ['integer', '9007199254740993', '9007199254740993'],
  ['integer', ' 042 ', '42'],
  ['integer', '-9223372036854775808', '-9223372036854775808'],
  ['integer', '9223372036854775808', null],
  ['integer', '1; DROP TABLE jobs', null],
  ['integer', '', null],
  ['uuid', UUID.toUpperCase(), UUID],
  ['uuid', `"${UUID}"`, UUID],
  ['uuid', UUID.replaceAll('-', ''), UUID],
  ['uuid', '42', null],
  ['text', ' Job "1" ', ' Job "1" '],
  ['text', '', null],
])('as a key of type %s, %j is %j', (type, text, key) => {
  expect(parseKey(text, type)).toBe(key);
});
