// What each value of a status column means: by its word, by the schema, by the workers' claim and by the rows.
import { isCalendar, isCount, isNamedFor, type NamedColumns } from './column-roles.ts';
import { type Claim, defaultOf, tokensOf, valuesIn } from './sql-terms.ts';
import type { SampledRows } from './table-sample.ts';
import type { Index, TableColumn, TableShape } from './table-shape.ts';
import { type Meaning, meaningOfPhrase, type StatusValue, snakeCase } from './words.ts';

export interface StatusMeaning {
  meaning: Meaning;
  reason: string;
}

/** How often rows were seen to go from one value to another. `from` is left out for a new row. */
export interface Move {
  from?: StatusValue;
  to: StatusValue;
  count: number;
}

export interface StatusEvidence {
  shape: TableShape;
  columns: NamedColumns & { status: TableColumn };
  values: StatusValue[];
  rows: SampledRows;
  claims: Claim[];
  moves: Move[];
}

/** Somebody has to let such a job go, however it is stored. */
const HELD = /draft|hold|held|pause|suspend|block|approv|review|confirm|disabled|prepar|upload|depend/i;
const STOPPING = /stop|cancel|abort|expir|skip|pause/i;
const FILLER = /^(job|task|status|state)$/;
const COMMENT_ENTRY = /(?<![\w-])(-?\d+|[A-Z])'?\s*[:=-]>?\s*([A-Za-z]{2,}(?:[ _][A-Za-z]{2,})*)/g;
const FEWEST_MOVES = 3;

/** The partial indexes that are not made for finding stuck or finished rows. */
export function waitingIndexes({ indexes, columns }: TableShape): Index[] {
  const isLater = (column: TableColumn) =>
    /heartbeat|updated|expir/i.test(column.name) ||
    (['leaseUntil', 'pickedUpAt', 'finishedAt', 'owner', 'worker'] as const).some((role) => isNamedFor(role, column));
  const later = columns.filter(isLater).map(({ name }) => name);
  return indexes.filter((index) => index.predicate && !index.unique && !later.includes(index.columns[0]?.name ?? ''));
}

/** Each step names only values that have no meaning yet, so the stronger evidence comes first. */
export function readStatuses(evidence: StatusEvidence): Map<StatusValue, StatusMeaning> {
  const { shape, columns, values, rows, claims, moves } = evidence;
  const { status, pickedUpAt, finishedAt, failedAt, cancelledAt, error, owner, leaseUntil } = columns;
  const known = new Map<StatusValue, StatusMeaning>();
  const assign = (value: StatusValue | undefined, meaning: Meaning, reason: string) => {
    if (value !== undefined && !known.has(value)) known.set(value, { meaning, reason });
  };
  const unassigned = (test: (value: StatusValue) => unknown) =>
    values.filter((value) => !known.has(value) && test(value));
  const sole = (list: StatusValue[]) => (list.length === 1 ? list[0] : undefined);
  const has = (meaning: Meaning) => [...known.values()].some((each) => each.meaning === meaning);
  const rowsOf = (value: StatusValue) => rows.withStatus((each) => each === value);
  const all = (value: StatusValue, ...set: (TableColumn | undefined)[]) =>
    rowsOf(value).count > 0 && rowsOf(value).setIn(...set).count >= 0.9 * rowsOf(value).count;
  const none = (value: StatusValue, ...set: (TableColumn | undefined)[]) => rowsOf(value).setIn(...set).count === 0;
  const ends = [finishedAt, failedAt, cancelledAt];
  const marks = [pickedUpAt, owner, leaseUntil];
  const mayWait = (value: StatusValue) => !HELD.test(value ?? '') && !all(value, ...ends) && !all(value, ...marks);

  const initial = defaultOf(status);
  const indexed = waitingIndexes(shape).map(({ predicate }) => valuesIn(tokensOf(predicate), status.name));
  const asked = claims.flatMap(({ conditions }) => {
    const tested = valuesIn(conditions, status.name);
    // The others may be jobs that it takes over from a dead worker.
    return conditions.includes('or') ? tested.slice(0, 1) : tested;
  });
  const words = new Map([...commented(status, values), ...wordsOf(values)]);
  const waitingWords = values.filter((value) => words.get(value)?.meaning === 'waiting');
  const isClosed = status.labels !== null || valuesIn(tokensOf(status.checks), status.name).length > 0;
  const isLaterWord = (value: StatusValue) =>
    /^(running|done|failed|cancelled)$/.test(words.get(value)?.meaning ?? '') || STOPPING.test(value ?? '');
  const isOnlyStart = (value: StatusValue) => isClosed && values.every((each) => each === value || isLaterWord(each));
  // Workers may take only one of two words such as "created" and "queued", so each needs more than its word.
  const rivals = waitingWords.filter((value) => !/retr|requeue/i.test(value ?? ''));
  const times = shape.columns.filter(isCalendar);
  const isAfter = (value: StatusValue, other: StatusValue) =>
    rowsOf(other).count > 0 && times.some((time) => all(value, time) && none(other, time) && time !== columns.dueAt);
  const earliest: StatusValue[] = rivals.filter((value) => !rivals.some((other) => isAfter(value, other)));
  const hasRivals = new Set(rivals.map((value) => value?.toLowerCase())).size > 1;
  const listed: StatusValue[] = asked.length > 0 ? asked : indexed.filter((list) => !list.some(isLaterWord)).flat();
  // An index may hold a later stage too, which its rows show by a time of their own.
  const taken = rivals.filter((value) => listed.includes(value));
  const trusted = asked.length === 0 && taken.length > 1 ? taken.filter((value) => earliest.includes(value)) : taken;
  const chosen: (StatusValue | undefined)[] = trusted.length > 0 ? trusted : [initial];

  for (const [value, word] of words) {
    if (word.meaning === 'waiting') {
      if (!hasRivals || !rivals.includes(value) || chosen.includes(value)) known.set(value, word);
    } else if (word.meaning === 'scheduled') {
      const hasTime = Boolean(columns.dueAt ?? columns.delay);
      if (/^scheduled$/i.test(value ?? '') && !hasTime && waitingWords.length === 0 && initial === undefined)
        assign(value, 'waiting', 'no other value waits, and there is no time to wait for');
      else if (isOnlyStart(value))
        assign(value, 'waiting', 'the column allows no other value that a job could wait in');
      else if (!asked.includes(value) && !(value === initial && waitingWords.length === 0)) known.set(value, word);
    } else if (value !== initial || waitingWords.length > 0 || !mayWait(value)) known.set(value, word);
    // Such as "published" for an event that has yet to be handled, or "active" for one that is switched on.
    else if (rowsOf(value).count === 0 || !(word.meaning === 'running' ? pickedUpAt : finishedAt)) {
      assign(value, 'unknown', `its word says ${word.meaning}, but it is the column's default`);
    }
  }

  for (const value of asked) if (!all(value, ...ends)) assign(value, 'waiting', "the workers' claim asks for it");
  for (const { assignments } of asked.some((value) => known.get(value)?.meaning === 'waiting') ? claims : []) {
    const set = sole(valuesIn(assignments, status.name));
    if (set !== undefined && none(set, ...ends)) assign(set, 'running', "the workers' claim sets it");
  }
  if (initial !== undefined && mayWait(initial)) {
    if (indexed.flat().includes(initial)) assign(initial, 'waiting', 'it is the default, and a partial index holds it');
    else if (
      !has('waiting') &&
      indexed.every((list) => list.length !== 1 || !mayWait(list[0] as StatusValue) || isCount(status))
    ) {
      assign(initial, 'waiting', "it is the column's default");
    }
  }
  const alone = new Set(indexed.flatMap((list) => (list.length === 1 ? list : [])));
  if (!has('waiting'))
    assign(sole(unassigned((value) => alone.has(value) && mayWait(value))), 'waiting', 'a partial index holds it');

  const setIn = (column: TableColumn | undefined) => `its rows have ${column?.name} set`;
  for (const value of unassigned((each) => all(each, cancelledAt))) assign(value, 'cancelled', setIn(cancelledAt));
  for (const value of unassigned((each) => all(each, finishedAt) && all(each, error, failedAt))) {
    assign(value, 'failed', `${setIn(finishedAt)}, and an error`);
  }
  const ended = unassigned((value) => all(value, finishedAt));
  const ran = ended.length > 1 && pickedUpAt ? ended.filter((value) => !none(value, pickedUpAt)) : ended;
  const succeeded = sole(
    ran.filter((value) => !/fail|err|cancel|abort|dead|expir|skip|time|reject/i.test(value ?? '')),
  );
  if (!has('done')) assign(succeeded, 'done', `${setIn(finishedAt)}, and no other value's do without an error`);
  if (finishedAt && !has('running')) {
    const mark = marks.find((column) => column);
    const running = unassigned((value) => all(value, mark) && none(value, ...ends) && !all(value, error));
    assign(sole(running), 'running', `${setIn(mark)}, and not ${finishedAt.name}`);
  }
  if (!has('waiting')) {
    const untouched = sole(unassigned((value) => rowsOf(value).count > 0 && none(value, ...ends, ...marks, error)));
    const othersEnd = values.length > 1 && unassigned((value) => value !== null).length === 0;
    // Or it might be a job that was cancelled before it began. Numbers count up from the first state.
    const isFirst = isCount(status) && pickedUpAt && values.every((value) => Number(value) >= Number(untouched));
    const isNull = untouched === null && (othersEnd || pickedUpAt);
    const isOnly = has('running') && has('done') && untouched !== null;
    if (untouched !== undefined && (isFirst || isNull || isOnly) && mayWait(untouched)) {
      assign(untouched, 'waiting', 'only its rows have not been started');
    }
  }

  const often = moves.filter(({ count }) => count >= FEWEST_MOVES);
  const after = (value: StatusValue) => often.filter(({ from }) => from === value).map(({ to }) => to);
  const ofNewRows = often.filter(({ from, to }) => from === undefined && after(to).length > 0).map(({ to }) => to);
  const first = sole(ofNewRows.filter((value) => !ofNewRows.some((other) => after(other).includes(value))));
  if (first !== undefined) {
    const middle = values.filter((value) => value !== first && after(value).length > 0);
    // With more steps than waiting, running and an end, the first may be a draft.
    if (!has('waiting') && middle.length <= 1 && mayWait(first))
      assign(first, 'waiting', 'new rows have it, and then move on');
    if (known.get(first)?.meaning === 'waiting' && !has('running')) {
      assign(sole(middle), 'running', 'rows pass through it after waiting');
    }
  }

  const undecided = unassigned((value) => rivals.includes(value));
  if (!has('waiting')) assign(sole(undecided), 'waiting', 'its word, and the other such words are later states');
  for (const value of undecided) {
    const isTaken = after(value).some((next) => /^(running|done)$/.test(known.get(next)?.meaning ?? ''));
    if (isTaken) assign(value, 'waiting', 'workers take rows that have it');
    else assign(value, 'unknown', 'several values say waiting, and nothing shows that workers take this one');
  }
  for (const value of values) assign(value, 'unknown', 'nothing shows what it means');
  return known;
}

/** By a column comment such as "0 = waiting, 1 = running" or "N: new; D: done". */
function commented({ comment }: TableColumn, values: StatusValue[]): Map<StatusValue, StatusMeaning> {
  const entries = [...(comment ?? '').matchAll(COMMENT_ENTRY)].flatMap(([, value = '', phrase = '']) => {
    const meaning = meaningOfPhrase(phrase.trim());
    const reason = `the column's comment calls it "${phrase.trim()}"`;
    return values.includes(value) && meaning !== 'unknown' ? [[value, { meaning, reason }] as const] : [];
  });
  return new Map(entries);
}

/** By the word, also where the values share a first or last part, as in `mail_pending` and `mail_sent`. */
function wordsOf(values: StatusValue[]): Map<StatusValue, StatusMeaning> {
  const texts = values.filter((value) => value !== null);
  const partsOf = (value: string) =>
    snakeCase(value)
      .split(/[^a-z\d]+/)
      .filter((part) => part && !FILLER.test(part));
  const without = (affix: string, value: string) =>
    meaningOfPhrase(
      partsOf(value)
        .join('_')
        .replace(new RegExp(`^${affix}_|_${affix}$`), ''),
    );
  const longer = texts.filter((value) => meaningOfPhrase(partsOf(value).join('_')) === 'unknown');
  const affixes = new Set(
    longer
      .map(partsOf)
      .flatMap((parts) => parts.slice(1).flatMap((_, at) => [parts.slice(0, at + 1), parts.slice(at + 1)]))
      .map((parts) => parts.join('_')),
  );
  const shared = [...affixes].filter(
    (affix) =>
      !HELD.test(affix) &&
      new Set(longer.map((value) => without(affix, value)).filter((meaning) => meaning !== 'unknown')).size > 1,
  );
  // Two such parts are two stages, and the end of the first is not the end of the job.
  const affix = shared.length === 1 ? (shared[0] as string) : '';
  return new Map(
    texts.flatMap((value) => {
      const meaning = without(longer.includes(value) ? affix : '', value);
      const reason = longer.includes(value) ? `its word, without the "${affix}" that the values share` : 'its word';
      return meaning === 'unknown' ? [] : [[value, { meaning, reason }] as const];
    }),
  );
}
