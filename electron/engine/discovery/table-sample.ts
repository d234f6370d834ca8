// What a bounded sample of a table's rows shows. The server reduces it to a few patterns, and no job's value is sent.
import { keyAmong, keyCast } from '../../../shared/profiles/key.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteTable, quoteText } from '../../../shared/quote.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import {
  canBeTime,
  isCalendar,
  isCount,
  isNamedFor,
  isNumber,
  isText,
  isWord,
  leadsIndex,
  mayBeDuration,
  mayBeTimeByName,
  type NamedColumns,
} from './column-roles.ts';
import { seconds, sql } from './ready-conditions.ts';
import { defaultOf } from './sql-terms.ts';
import type { TableColumn, TableShape } from './table-shape.ts';
import { STATUS_WORDS, type StatusValue } from './words.ts';

export const SAMPLED_ROWS = 1_000;
const MOST_COLUMNS = 60;
const MOST_PATTERNS = 300;
/** In seconds since 1970. As a duration, the first is over 31 years. */
const [YEAR_2001, YEAR_9000] = ['1e9', '221845392000'];
/** From five years ago until a year from now, in seconds. */
const NEAR = '-1.6e8 AND 3.2e7';
/** Until a timestamp's zone is known, it may be this far from UTC. */
const ZONE_SECONDS = 15 * 3600;

/** One letter for each kind of value. */
export const VALUE = {
  null: '-',
  /** False, 0, a text that is empty or its column's default, or a date at the start of time. */
  blank: '0',
  /** True, 1, or any text. */
  set: '1',
  /** A text that is one of the usual words for a job's state. */
  stateWord: 'w',
  /** Any other number that is too small to be a time. */
  small: '2',
  /** Large enough for a time, but too far from the present or too round, in a column that may hold no times. */
  duration: 'd',
  /** Of attempts: some have been made, and the limit allows more. */
  triesLeft: 't',
  past: 'p',
  /** Past, but the job had ended before it. */
  afterEnd: 'a',
  future: 'f',
  farOff: 'x',
  infinite: 'i',
};

export interface Pattern {
  status: StatusValue;
  /** A letter of VALUE for each of the sample's columns. */
  values: string;
  rows: number;
}

export interface Sample {
  columns: string[];
  patterns: Pattern[];
  /** From the planner's statistics. */
  otherStatuses: string[];
  distinct: Record<string, number>;
  mostAttempts: number;
  /** The highest value of each timestamp without a zone, in seconds, as if it were UTC. */
  latest: Record<string, number | null>;
}

export const NO_SAMPLE: Sample = {
  columns: [],
  patterns: [],
  otherStatuses: [],
  distinct: {},
  mostAttempts: 0,
  latest: {},
};

/** The first rows as they are stored, the newest where an index gives them, and those with the `ids`. */
export async function readSample(
  query: QueryConnection,
  shape: TableShape,
  { status, finishedAt, error, owner, worker, createdAt, dueAt, attempts, maxAttempts }: NamedColumns,
  key: Profile['key'],
  ids: readonly string[],
): Promise<Sample> {
  const all = shape.columns.filter((column) => column !== status && (key.parts || column.name !== key.column));
  const marks = [error, owner, worker];
  const counted = all
    .filter((column) => (isWord(column) || isCount(column) || column.type === 'uuid') && !isNamedFor('value', column))
    .slice(0, MOST_COLUMNS / 2);
  const typed = all.filter(
    (column) => canBeTime(column) || isNumber(column) || column.type === 'bool' || marks.includes(column),
  );
  const observed = [...new Set([...typed, ...counted])].slice(0, MOST_COLUMNS);
  const zoneless = observed.filter(({ type }) => type === 'timestamp');
  const letter = (column: TableColumn) =>
    column === attempts && maxAttempts
      ? `CASE WHEN ${sql(column)} > 0 AND ${sql(column)} < ${sql(maxAttempts)} THEN '${VALUE.triesLeft}' ELSE '${VALUE.blank}' END`
      : letterOf(column, finishedAt);
  const select = [
    'j.tableoid, j.ctid',
    `${status ? `left(${sql(status)}::text, 200)` : 'NULL::text'} AS status`,
    `concat(${["''", ...observed.map(letter)].join(', ')}) AS letters`,
    `${attempts ? sql(attempts) : 0} AS attempts`,
    ...counted.map((column, place) => `${hashOf(column)} AS value${place}`),
    ...zoneless.map((column, place) => `${sql(column)} AS time${place}`),
  ];
  const from = `SELECT ${select.join(',\n')} FROM ${quoteTable(shape)} j`;
  const age = [
    key.type === 'integer' ? shape.columns.find(({ name }) => name === key.column) : undefined,
    createdAt,
    dueAt,
  ].find((column) => column && leadsIndex(shape, column));
  const parts = [
    `${from} LIMIT ${SAMPLED_ROWS}`,
    age && `${from} ORDER BY ${sql(age)} DESC LIMIT ${SAMPLED_ROWS}`,
    ids.length > 0 && `${from} WHERE ${keyAmong(key, `$4${keyCast(key, '[]')}`)}`,
  ];
  const [row] = await query.rows<Record<'patterns' | 'others' | 'counts' | 'latest' | 'attempts', string>>(
    `WITH sample AS MATERIALIZED (${parts.flatMap((part) => (part ? `(${part})` : [])).join(' UNION ')})
    SELECT (SELECT coalesce(json_agg(pattern), '[]') FROM (SELECT status, letters AS values, count(*) AS rows FROM sample
        GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT ${MOST_PATTERNS}) pattern) AS patterns,
      to_json(ARRAY(SELECT left(unnest(most_common_vals::text::text[] || histogram_bounds::text::text[]), 200)
        FROM pg_stats WHERE schemaname = $1 AND tablename = $2 AND attname = $3)) AS others,
      json_build_array(${counted.map((_, place) => `count(DISTINCT value${place})`)}) AS counts,
      json_build_array(${zoneless.map((_, place) => `date_part('epoch', max(time${place}) FILTER (WHERE time${place} BETWEEN '1971-01-01' AND '9000-01-01'))`)}) AS latest,
      coalesce(max(attempts), 0) AS attempts
    FROM sample`,
    [shape.schema, shape.name, status?.name ?? '', ...(ids.length > 0 ? [ids] : [])],
  );
  const { patterns, others, counts, latest, attempts: most } = row as NonNullable<typeof row>;
  const byName = (columns: TableColumn[], json: string) =>
    Object.fromEntries((JSON.parse(json) as number[]).map((value, place) => [columns[place]?.name, value]));
  return {
    columns: observed.map(({ name }) => name),
    patterns: JSON.parse(patterns),
    otherStatuses: JSON.parse(others),
    distinct: byName(counted, counts),
    mostAttempts: Number(most),
    latest: byName(zoneless, latest),
  };
}

/** A long text is not fetched: it is hardly one of a few values. */
function hashOf(column: TableColumn): string {
  if (!isText(column)) return sql(column);
  return `CASE WHEN pg_column_size(${sql(column)}) > 200 THEN hashtext(j.ctid::text) ELSE hashtext(${sql(column)}::text) END`;
}

function letterOf(column: TableColumn, end: TableColumn | undefined): string {
  const value = sql(column);
  const cases: [condition: string | false | undefined, letter: string][] = [[`${value} IS NULL`, VALUE.null]];
  if (column.type === 'bool') cases.push([`NOT ${value}`, VALUE.blank]);
  else if (isWord(column)) {
    const initial = defaultOf(column);
    cases.push(
      [`octet_length(${value}::text) = 0`, VALUE.blank],
      [`octet_length(${value}::text) > 200`, VALUE.set],
      [initial && `${value}::text = ${quoteText(initial)}`, VALUE.blank],
      [`lower(${value}::text COLLATE "C") = ANY ('{${Object.values(STATUS_WORDS).flat()}}')`, VALUE.stateWord],
    );
  } else if (isNumber(column) || isCalendar(column)) {
    const time = seconds(column);
    const slack = (isExact: boolean) => (isExact ? 60 : ZONE_SECONDS);
    cases.push(
      [isCalendar(column) ? `${value} < '1971-01-01'` : `${value} = 0`, VALUE.blank],
      [isNumber(column) && `${value} = 1`, VALUE.set],
      [isNumber(column) && `${value} < ${YEAR_2001}`, VALUE.small],
      [`${time} = 'infinity'`, VALUE.infinite],
      [`${time} >= ${YEAR_9000}`, VALUE.farOff],
      [
        (mayBeDuration(column) || (isNumber(column) && !mayBeTimeByName(column))) &&
          `(${time} - date_part('epoch', now()) NOT BETWEEN ${NEAR} OR (${time})::numeric % 1e7 = 0)`,
        VALUE.duration,
      ],
      [`${time} > date_part('epoch', now()) + ${slack(column.type !== 'timestamp')}`, VALUE.future],
      [
        end && `${seconds(end)} > ${YEAR_2001} AND ${time} > ${seconds(end)} + ${slack(end.type === column.type)}`,
        VALUE.afterEnd,
      ],
      ['true', VALUE.past],
    );
  }
  const whens = cases.flatMap(([condition, letter]) => (condition ? `WHEN ${condition} THEN '${letter}'` : []));
  return `CASE ${whens.join(' ')} ELSE '${VALUE.set}' END`;
}

/** What a sample has shown stays known after those rows are gone. */
export function mergeSamples(earlier: Sample, later: Sample): Sample {
  if (earlier.columns.join() !== later.columns.join()) return later;
  const byRows = [...earlier.patterns, ...later.patterns].sort((a, b) => a.rows - b.rows);
  const patterns = new Map(byRows.map((pattern) => [JSON.stringify([pattern.status, pattern.values]), pattern]));
  const distinct = Object.entries(later.distinct).map(([name, n]) => [name, Math.max(n, earlier.distinct[name] ?? 0)]);
  return {
    ...later,
    patterns: [...patterns.values()].slice(-MOST_PATTERNS),
    distinct: Object.fromEntries(distinct),
    mostAttempts: Math.max(earlier.mostAttempts, later.mostAttempts),
  };
}

/** Some of a sample's rows. */
export class SampledRows {
  readonly count: number;
  readonly #sample: Sample;

  constructor(sample: Sample) {
    this.#sample = sample;
    this.count = sample.patterns.reduce((sum, { rows }) => sum + rows, 0);
  }

  /** Those in which the column has one of these kinds of value. */
  having(column: TableColumn | undefined, ...letters: string[]): SampledRows {
    const place = column ? this.#sample.columns.indexOf(column.name) : -1;
    return this.#where(({ values }) => letters.includes(values[place] ?? ''));
  }

  /** Those in which any of the columns is set. A far-off date stands for none. */
  setIn(...columns: (TableColumn | undefined)[]): SampledRows {
    return this.#where(this.#hasSet(columns));
  }

  /** Those in which none of them is. */
  unsetIn(...columns: (TableColumn | undefined)[]): SampledRows {
    const hasSet = this.#hasSet(columns);
    return this.#where((pattern) => !hasSet(pattern));
  }

  #hasSet(columns: (TableColumn | undefined)[]): (pattern: Pattern) => boolean {
    const unset = [VALUE.null, VALUE.blank, VALUE.farOff, VALUE.infinite];
    const places = columns.map((column) => (column ? this.#sample.columns.indexOf(column.name) : -1));
    return ({ values }) => places.some((place) => !unset.includes(values[place] ?? VALUE.null));
  }

  withStatus(test: (status: StatusValue) => boolean): SampledRows {
    return this.#where(({ status }) => test(status));
  }

  #where(test: (pattern: Pattern) => boolean): SampledRows {
    return new SampledRows({ ...this.#sample, patterns: this.#sample.patterns.filter(test) });
  }
}
