import { JOB_TEXTS, JOB_TIMES, type Job } from '../../../shared/contract/browse.ts';
import { keyOf } from '../inspection/row-columns.ts';
import { waitMs } from '../waits/wait-sql.ts';
import type { Layout } from './layout.ts';

function valueSql({ profile, columns }: Layout): string {
  const { value } = profile.fields;
  if (value) return `(${value})`;
  return `(SELECT row_to_json(whole_row.*) FROM (SELECT ${columns.map(({ sql }) => sql).join(', ')}) whole_row)`;
}

/** One JSON object of texts, which `toJob` reads. Its value and error are cut after `characters`, unless that is null. */
export function jobColumn(layout: Layout, characters: number | null): string {
  const { profile } = layout;
  const { fields } = profile;
  const cut = (text: string) => (characters === null ? text : `left(${text}, ${characters + 1})`);
  const text = (name: (typeof JOB_TEXTS)[number]) => `(${fields[name] ?? 'NULL'})::text`;
  const members = [
    `'id', ${keyOf(profile)}::text`,
    `'state', (${profile.state})::text`,
    ...JOB_TEXTS.map((name) => `'${name}', ${name === 'error' ? cut(text(name)) : text(name)}`),
    ...JOB_TIMES.map((name) => `'${name}', ${isoTime(fields[name])}`),
    `'waitMs', ${waitMs(profile)}`,
    `'value', ${cut(`${valueSql(layout)}::text`)}`,
    `'valueIsJson', ${fields.value ? `pg_typeof(${fields.value}) IN ('json'::regtype, 'jsonb'::regtype)` : 'true'}`,
  ];
  return `json_build_object(${members.join(',\n  ')})`;
}

export function toJob(column: string, characters: number | null): Job {
  const job: Job = JSON.parse(column);
  const [value, error] = [shorten(job.value, characters), shorten(job.error, characters)];
  return { ...job, value, error, valueIsJson: job.valueIsJson && value !== null && value === job.value };
}

function shorten(text: string | null, characters: number | null): string | null {
  if (text === null || characters === null || text.length <= characters) return text;
  const points = [...text];
  return points.length > characters ? `${points.slice(0, characters).join('')}…` : text;
}

function isoTime(time: string | undefined): string {
  if (!time) return 'NULL';
  const utc = `(${time})::timestamptz AT TIME ZONE 'UTC'`;
  return `coalesce(to_char(${utc}, 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), (${utc})::text)`;
}
