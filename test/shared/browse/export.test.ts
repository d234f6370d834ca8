import { expect, test } from 'vitest';
import { JOB_TEXTS, JOB_TIMES } from '../../../shared/contract/browse.ts';
import { exportJobs } from '../../../shared/view/job-export.ts';

const blank = Object.fromEntries([...JOB_TEXTS, ...JOB_TIMES].map((field) => [field, null]));
const job = (value, valueIsJson = false) => ({ ...blank, id: '1', state: 'ready', waitMs: 7, value, valueIsJson });

async function exported(format, batches) {
  let text = '';
  for await (const piece of exportJobs(format, batches)) text += piece;
  return text;
}

test('JSON keeps big numbers, and is whole whatever the batches', async () => {
  const text = await exported('json', [[], [job('{"n": 9007199254740993}', true)], [], [job('{"a"'), job(null)]]);
  expect(text).toContain('"value":{"n": 9007199254740993}');
  expect(JSON.parse(text).jobs.map(({ value }) => value)).toEqual([{ n: expect.any(Number) }, '{"a"', null]);
  expect(await exported('json', [])).toBe('{"jobs":[]}\n');
});

test.each([
  ['=1+1', "'=1+1"],
  [' @SUM(A1)', "' @SUM(A1)"],
  ['+1', "'+1"],
  ['-1+2', "'-1+2"],
  ['\t=1', `"'\t=1"`],
  ['a;=1', '"a;=1"'],
  ['-12.5', '-12.5'],
  ['a,"b"\nc', '"a,""b""\nc"'],
  ['', '""'],
  [null, ''],
])('the CSV cell for %j is %j', async (value, cell) => {
  const text = await exported('csv', [[job(value)]]);
  expect(text.slice(text.indexOf('\r\n') + 2)).toBe(`1,ready${','.repeat(13)}${cell},7\r\n`);
});
