// Finds the jobs of a time range without reading the whole table: through an index on a time, or by an ordered key.
import type { TimeRange } from '../../../shared/contract/history.ts';
import { asStored } from '../../../shared/profiles/columns.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import { keyOf, toMs } from '../inspection/row-columns.ts';
import type { TextRow } from '../postgres/connection.ts';
import { explain, planIn } from '../postgres/explain.ts';
import type { Statement } from '../postgres/query-connection.ts';

/** A stretch of keys, times or pages, which can be read in smaller parts. */
export interface RangePart {
  from: bigint;
  to: bigint;
  /** It also takes in whatever lies below `from`, or above `to`. */
  open: { below: boolean; above: boolean };
  /** A row stays in its place. Pages do not promise that. */
  isStable: boolean;
  /** An estimate. */
  rows: number;
  /** The condition for the rows from one place up to another. Null is no bound. */
  between(from: bigint | null, to: bigint | null): string;
}

export interface Located {
  /** `small`: the table is read whole because that is cheap. `scan`: because nothing finds the range. */
  by: 'small' | 'index' | 'key' | 'scan';
  /** What an index serves. It selects the jobs of the range among others, so add `aliveDuring`. */
  condition: string;
  /** The same rows in parts that do not overlap, the most telling first. */
  stretches: RangePart[];
  /** Estimates: the rows that it reads, and the size of the whole table. */
  rows: number;
  tableBytes: number;
  /** A job that was created or finished beyond this time is not found, even if it ran within the range. */
  limit: { code: 'created-before' | 'finished-after'; at: number } | null;
}

type Read = (...statements: Statement[]) => Promise<TextRow[][]>;
type Found = Pick<Located, 'by' | 'stretches' | 'limit'>;

/** In the planner's units: about a quarter of a million rows. */
const CHEAP_SCAN = 10_000;
/** A job can run long after it was created, so about this many rows beside the range are read too. */
const MARGIN_ROWS = 50_000;
const MINUTE_MS = 60_000;
const MARGINS_MS = [5, 60, 6 * 60, 24 * 60, 7 * 24 * 60, 30 * 24 * 60].map((minutes) => minutes * MINUTE_MS);
/** The key is sampled at this many places, a few rows at each, and the table on this many pages. */
const SAMPLE = { places: 256, rows: 8, pages: 64 };
/** Imports and replays give old jobs new keys, so the last rows are read whatever the samples say. */
const LAST_ROWS = 10_000;
const INDEXABLE_TIMES = ['finishedAt', 'createdAt', 'dueAt'] as const;

const SIZE = `SELECT coalesce(sum(bytes), 0) AS bytes, coalesce(max(bytes), 0) / current_setting('block_size')::int AS pages
  FROM (SELECT pg_relation_size(oid) AS bytes FROM pg_class
    WHERE oid = $1::regclass OR oid IN (SELECT relid FROM pg_partition_tree($1::regclass))) parts`;

export function timeLiteral(at: number): string {
  return `'${new Date(at).toISOString()}'::timestamptz`;
}

/** True for a job that arrived, waited, ran or finished within the range. No index serves it. */
export function aliveDuring({ fields, state }: Profile, { from, to }: TimeRange): string {
  const { createdAt, dueAt, pickedUpAt, finishedAt } = fields;
  if (!(createdAt || dueAt || pickedUpAt || finishedAt)) return 'false';
  const [created, due, ...later] = [createdAt, dueAt, pickedUpAt, finishedAt].map(
    (time) => `(${time ?? 'NULL'})::timestamptz`,
  );
  const [start, end] = [timeLiteral(from), to === null ? 'statement_timestamp()' : timeLiteral(to)];
  const within = [created, ...later].map((time) => `${time} >= ${start}${to === null ? '' : ` AND ${time} < ${end}`}`);
  const unfinished = `${later[1]} IS NULL AND (${state})::text IN ('ready', 'running')`;
  const throughout = `least(greatest(${created}, ${due}), ${later}) < ${end} AND (greatest(${due}, ${later}) >= ${start} OR ${unfinished})`;
  return `(${[...within, throughout].join(' OR ')})`;
}

function conditionOf({ from, to, open, between }: RangePart): string {
  return between(open.below ? null : from, open.above ? null : to);
}

/** Takes one round trip, and reads a few thousand rows. */
export async function locateJobs(
  read: Read,
  profile: Profile,
  range: TimeRange,
  { everyRow = false } = {},
): Promise<Located> {
  const table = quoteTable(profile.table);
  const indexes = INDEXABLE_TIMES.flatMap((field) => indexQuestions(profile, field, range) ?? []);
  const conditions = [...new Set(['true', ...indexes.flatMap(({ conditions }) => conditions)])];
  const [[size] = [], [lifetime] = [], samples = [], ...plans] = await read(
    { text: SIZE, values: [table] },
    { text: longestJobSpan(profile), values: [table] },
    { text: keySamples(profile, range) },
    // With no column, the price would be that of reading an index alone.
    ...conditions.map((condition) => explain(`SELECT j.ctid FROM ${table} j WHERE ${condition}`)),
  );
  const estimate: Estimate = (condition) => {
    const plan = planIn(plans[conditions.indexOf(condition)]);
    return { rows: plan['Plan Rows'], cost: plan['Total Cost'] };
  };
  const whole = estimate('true');
  const byKey = keyStretches(profile, samples, range, whole.rows);
  const everything = byKey?.all ?? pageStretch(BigInt(size?.pages ?? 0), whole.rows);
  const byIndex = indexes.map(({ answer }) => answer(estimate, Number(lifetime?.ms))).find((each) => each !== null);
  const { by, stretches, limit }: Found =
    whole.cost <= CHEAP_SCAN
      ? { by: 'small', stretches: [everything], limit: null }
      : (!everyRow && (byIndex ?? byKey?.found)) || { by: 'scan', stretches: [everything], limit: null };
  return {
    by,
    stretches,
    limit,
    condition: `(${stretches.map((stretch) => `(${conditionOf(stretch)})`).join(' OR ')})`,
    rows: stretches.reduce((sum, { rows }) => sum + rows, 0),
    tableBytes: Number(size?.bytes),
  };
}

type Estimate = (condition: string) => { rows: number; cost: number };

function comparing(sql: string, literal: (place: bigint) => string, also?: string): RangePart['between'] {
  return (from, to) =>
    [also && `(${also})`, from !== null && `${sql} >= ${literal(from)}`, to !== null && `${sql} < ${literal(to)}`]
      .filter(Boolean)
      .join(' AND ') || 'true';
}

function pageStretch(pages: bigint, rows: number): RangePart {
  const between = comparing('j.ctid', (page) => `'(${page},0)'::tid`);
  return { from: 0n, to: pages, open: { below: true, above: true }, isStable: false, rows, between };
}

/** An index is on the bare column, so any change of zone moves to the other side of the comparison. */
function asIndexed(time: string): { column: string; literal(at: number): string } {
  const { column, from } = asStored(time);
  const inUtc = /^to_timestamp\(date_part\('epoch', (j\.\w+)\)\)$/.exec(time)?.[1];
  // An untyped literal in UTC suits such a column whether or not it has a zone.
  if (inUtc) return { column: inUtc, literal: (at) => `'${new Date(at).toISOString()}'` };
  return { column, literal: (at) => from(timeLiteral(at)) };
}

/** The planner says whether an index serves a time, and how many rows lie beside the range. */
function indexQuestions(profile: Profile, field: (typeof INDEXABLE_TIMES)[number], range: TimeRange) {
  const time = profile.fields[field];
  if (!time) return null;
  const { column, literal } = asIndexed(time);
  const between = comparing(`(${column})`, (at) => literal(Number(at)), profile.key.within);
  const from = BigInt(Math.floor(range.from));
  const to = BigInt(Math.ceil(range.to ?? Math.max(range.from, Date.now())));
  const end = range.to === null ? null : to;
  // A job of the range may have been created before it, or have finished after it.
  const isEnd = field === 'finishedAt';
  const margins = MARGINS_MS.map(BigInt).map((ms) => ({
    ms,
    beside: isEnd ? between(to, to + ms) : between(from - ms, from),
  }));
  const [instant, inside] = [between(from, from + 1n), between(from, end)];
  const unset = `${between(null, null)} AND (${column}) IS NULL`;

  function answer(estimate: Estimate, lifeMs: number): Found | null {
    const isServed = (condition: string) => estimate(condition).cost < estimate('true').cost / 4;
    if (!isServed(instant) || (isEnd && !isServed(unset))) return null;
    const cheap = margins.findLastIndex(({ beside }) => estimate(beside).rows <= MARGIN_ROWS);
    const needed = isEnd && end === null ? margins[0] : margins.find(({ ms }, index) => index >= cheap && ms >= lifeMs);
    if (!needed) return null;
    const { ms, beside } = needed;
    // Apart, because their rows may lie far more densely in one than in the other.
    const stretch = (low: bigint, high: bigint, condition: string, above = false): RangePart => ({
      from: low,
      to: high,
      open: { below: false, above },
      isStable: true,
      rows: estimate(condition).rows,
      between,
    });
    const range = stretch(from, to, inside, end === null);
    const undated = isServed(unset) ? [{ ...stretch(0n, 0n, unset), isStable: false, between: () => unset }] : [];
    if (isEnd && end === null) return { by: 'index', stretches: [...undated, range], limit: null };
    const margin = isEnd ? stretch(to, to + ms, beside) : stretch(from - ms, from, beside);
    return {
      by: 'index',
      stretches: [...undated, range, margin],
      limit: isEnd
        ? { code: 'finished-after', at: Number(margin.to) }
        : { code: 'created-before', at: Number(margin.from) },
    };
  }
  return { conditions: [instant, inside, unset, ...margins.map(({ beside }) => beside)], answer };
}

/** The longest time from a job's creation to its end, in a sample of pages. */
function longestJobSpan({ table, fields: { createdAt, dueAt, pickedUpAt, finishedAt } }: Profile): string {
  const epoch = (time = 'NULL') => `date_part('epoch', (${time})::timestamptz)`;
  const share = `(SELECT least(100, 100.0 * ${SAMPLE.pages} * current_setting('block_size')::int / (bytes + 1)) FROM (${SIZE}) size)`;
  return `SELECT 1000 * max(life) FILTER (WHERE life < 'infinity') AS ms FROM (
    SELECT greatest(${epoch(pickedUpAt)}, ${epoch(finishedAt)}) - ${epoch(createdAt ?? dueAt)} AS life
    FROM ${quoteTable(table)} j TABLESAMPLE SYSTEM (${share}) REPEATABLE (0)) sample`;
}

/** For each place: its key, when its jobs began, and the last that happened to them by the range's end. */
function keySamples(profile: Profile, { to }: TimeRange): string {
  const { createdAt, dueAt, pickedUpAt, finishedAt } = profile.fields;
  const began = createdAt ?? dueAt ?? pickedUpAt ?? finishedAt;
  if (profile.newest !== 'key' || profile.key.type !== 'integer' || !began) return 'SELECT WHERE false';
  const [key, table] = [keyOf(profile), quoteTable(profile.table)];
  const due = dueAt && `CASE WHEN (${dueAt}) < ${to === null ? 'now()' : timeLiteral(to)} THEN (${dueAt}) END`;
  const latest = [began, due, pickedUpAt, finishedAt].flatMap((time) => (time ? `(${time})::timestamptz` : []));
  return `SELECT min(key) AS key, date_part('epoch', min(began)) AS began, date_part('epoch', max(latest)) AS latest
    FROM (SELECT min(${key})::numeric AS low, max(${key})::numeric AS high FROM ${table} j) ends,
      generate_series(0, ${SAMPLE.places}) place,
      LATERAL (SELECT ${key} AS key, (${began})::timestamptz AS began, greatest(${latest.join(', ')}) AS latest FROM ${table} j
        WHERE ${key} >= (low + div((high - low) * place, ${SAMPLE.places}))::bigint ORDER BY ${key} LIMIT ${SAMPLE.rows}) sample
    GROUP BY place ORDER BY place`;
}

/** Keys that do not follow time only widen the stretch, up to the whole table. */
function keyStretches(profile: Profile, rows: TextRow[], range: TimeRange, tableRows: number) {
  const samples = rows.map((row) => ({
    key: BigInt(row.key as string),
    began: toMs(row.began),
    latest: toMs(row.latest),
  }));
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last) return null;
  const [low, high] = [first.key, last.key + 1n];
  const keysPerRow = Number(high - low) / Math.max(1, tableRows);
  const keysOf = (count: number) => BigInt(Math.ceil(count * keysPerRow));
  const stretch = (from: bigint, to: bigint): RangePart => {
    const open = { below: from <= low, above: to >= high };
    const ends = { from: open.below ? low : from, to: open.above ? high : to };
    const between = comparing(keyOf(profile), (key) => `'${key}'::bigint`);
    return { ...ends, open, isStable: true, rows: Math.round(Number(ends.to - ends.from) / keysPerRow), between };
  };
  const firstAlive = samples.findIndex(({ latest }) => latest === null || latest >= range.from);
  const lastBegun = samples.findLastIndex(({ began }) => began === null || range.to === null || began < range.to);
  const before = firstAlive < 0 ? last : (samples[firstAlive - 1] ?? first);
  const from = before.key - keysOf(MARGIN_ROWS);
  const to = (samples[lastBegun + 1] ?? last).key + keysOf(LAST_ROWS);
  const tail = high - keysOf(LAST_ROWS);
  const stretches = to >= tail ? [stretch(from, high)] : [stretch(tail, high), stretch(from, to)];
  const oldest = from > low ? samples.find(({ key }) => key >= from)?.began : null;
  const isOrdered = samples.every(({ began }, index) => (began ?? 0) >= (samples[index - 2]?.began ?? 0));
  const isScan = !isOrdered && from <= low && to >= tail;
  const found: Found = {
    by: isScan ? 'scan' : 'key',
    stretches,
    limit: oldest ? { code: 'created-before', at: oldest } : null,
  };
  return { all: stretch(low, high), found };
}
