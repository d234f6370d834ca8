import type { RowFact } from '../../../shared/evidence/evidence.ts';
import { LIMITS } from '../../../shared/limits.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteName } from '../../../shared/quote.ts';
import type { RowState } from '../../../shared/vocabulary.ts';
import type { TextRow } from '../postgres/connection.ts';

const TIMES = ['createdAt', 'dueAt', 'pickedUpAt', 'finishedAt', 'leaseUntil'] as const;
/** Past this stored size, printing a value only to cut it would cost more than the whole inspection. */
const PREVIEWED_BYTES = 2_000;
const LATEST_DATE_MS = 8.64e15;

export function keyOf({ key }: Profile): string {
  return `j.${quoteName(key.column)}`;
}

/** `$n` as a list of keys. An integer payload may be wider than the column. */
export function keyList({ key }: Profile, parameter: string): string {
  return parameter + { integer: '::bigint[]', uuid: '::uuid[]', text: '' }[key.type];
}

/** The select list that `toRowFact` reads. */
export function rowColumns(profile: Profile): string {
  const { status, value, leaseUntil } = profile.fields;
  return [
    `${keyOf(profile)} AS id`,
    `${profile.state} AS state`,
    'j.xmin AS version',
    'j.xmax AS locker',
    status && `${status} AS status`,
    value &&
      `CASE WHEN pg_column_size(${value}) > ${PREVIEWED_BYTES} THEN '(large value)'
        ELSE left((${value})::text, ${LIMITS.previewCharacters}) END AS preview`,
    leaseUntil && `${leaseUntil} < statement_timestamp() AS expired`,
    ...TIMES.map((name) => {
      const time = profile.fields[name];
      return time && `date_part('epoch', (${time})::timestamptz) AS "${name}"`;
    }),
  ]
    .filter(Boolean)
    .join(',\n  ');
}

export function toRowFact(row: TextRow): RowFact {
  return {
    id: row.id as string,
    state: row.state as RowState,
    status: row.status ?? null,
    preview: row.preview ?? null,
    version: Number(row.version),
    createdAt: toMs(row.createdAt),
    dueAt: toMs(row.dueAt),
    pickedUpAt: toMs(row.pickedUpAt),
    finishedAt: toMs(row.finishedAt),
    leaseUntil: toMs(row.leaseUntil),
    leaseExpired: row.expired === 't',
    holder: null,
    lockRolledBack: false,
  };
}

/** Whole microseconds survive this. `infinity` becomes null. */
export function toMs(seconds: string | null | undefined): number | null {
  const ms = seconds ? Math.round(Number(seconds) * 1e6) / 1000 : Number.NaN;
  return Math.abs(ms) <= LATEST_DATE_MS ? ms : null;
}
