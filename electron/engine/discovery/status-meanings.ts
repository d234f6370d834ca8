// What each value of a status column means: by its word, by the schema, by the workers' claim and by the rows.
import { accepts, type Branch, testsOn } from './claims.ts';
import { canBeFlag, isCalendar, isCount, isWord } from './column-roles.ts';
import { stampsIn } from './progress-columns.ts';
import { BY_USER, type Reading, type StatusMeaning } from './reading.ts';
import { defaultOf, tokensOf, valuesIn } from './sql-terms.ts';
import type { Sample } from './table-sample.ts';
import type { TableColumn, TableShape } from './table-shape.ts';
import { type Meaning, meaningOf, meaningOfPhrase, type StatusValue, snakeCase } from './words.ts';

/** How often rows were seen to go from one value to another. `from` is left out for a new row. */
export interface Move {
  from?: StatusValue;
  to: StatusValue;
  count: number;
}

/** A column with more values than this is hardly a status. */
const MOST_STATUSES = 200;
const UNSUCCESSFUL = /fail|err|cancel|abort|dead|expir|skip|time|reject/i;
/** Somebody has to let such a job go, however it is stored. */
const HELD = /draft|hold|held|pause|suspend|block|approv|review|confirm|disabled|prepar|upload|depend/i;
const STOPPING = /stop|cancel|abort|expir|skip|pause/i;
const FILLER = /^(job|task|status|state)$/;
const COMMENT_ENTRY = /(?<![\w-])(-?\d+|[A-Z])'?\s*[:=-]>?\s*([A-Za-z]{2,}(?:[ _][A-Za-z]{2,})*)/g;
const FEWEST_MOVES = 3;

/** The values that the schema names. */
export function valuesInSchema({ indexes }: TableShape, column: TableColumn): StatusValue[] {
  if (!isWord(column) && !canBeFlag(column)) return [];
  const texts = [column.checks, ...indexes.map(({ predicate }) => predicate)];
  const initial = defaultOf(column);
  return [
    ...(column.labels ?? []),
    ...(initial === undefined ? [] : [initial]),
    ...texts.flatMap((text) => valuesIn(tokensOf(text), column.name)),
  ];
}

function valuesInUse(
  { shape, claimed, sets, corrections }: Reading,
  status: TableColumn,
  sample: Sample,
): StatusValue[] {
  const asked = testsOn([...claimed.flat(), ...sets], status).flatMap(
    ({ operator, values }) => (operator === '=' && values) || [],
  );
  const fits = (value: StatusValue) =>
    value === null ? status.nullable : (status.labels?.includes(value) ?? (!isCount(status) || /^-?\d+$/.test(value)));
  const found = [
    ...valuesInSchema(shape, status),
    ...asked,
    ...sample.rows.map((row) => row.status),
    ...sample.otherStatuses,
    ...Object.keys(sample.labels),
  ];
  const spelled = found.map((value) => {
    if (status.type === 'bool') return value && String(value.startsWith('t'));
    return status.type === 'bpchar' ? (value?.trimEnd() ?? null) : value;
  });
  const all = [
    ...[...new Set(spelled)].slice(0, MOST_STATUSES),
    ...(corrections.states ?? []).map(({ value }) => value),
  ].filter(fits);
  return [...new Set(all)].sort((a, b) =>
    status.labels ? 0 : (a ?? '').localeCompare(b ?? '', 'en', { numeric: true }),
  );
}

/** Sets the reading's `statuses`, or finds that the column is no status. */
export function readStatuses(reading: Reading, sample: Sample, moves: Move[]): void {
  const { status, finishedAt } = reading.columns;
  if (!status) return;
  const values = valuesInUse(reading, status, sample);
  const meanings = new StatusMeanings(reading, status, values, sample.labels);
  // Each step names only values that have no meaning yet, so the stronger evidence comes first.
  meanings.byWords();
  meanings.bySchemaAndClaim();
  meanings.byTimes();
  meanings.byAge();
  meanings.byMoves(moves);
  for (const { value, state } of reading.corrections.states ?? []) {
    reading.statuses.set(value, { meaning: state === 'ready' ? 'waiting' : state, reason: BY_USER });
  }
  const unexplained: StatusMeaning = { meaning: 'unknown', reason: 'nothing shows what it means' };
  reading.statuses = new Map(values.map((value) => [value, reading.statuses.get(value) ?? unexplained]));
  const blank = reading.rows.withStatus((value) => value === null);
  const ended = blank.setIn(finishedAt).count;
  if (
    reading.isGuessed('status') &&
    reading.valuesMeaning('waiting').length === 0 &&
    ended > 0 &&
    ended < blank.count
  ) {
    reading.assign('status', undefined, `${status.name} is NULL both in finished rows and in others`);
    reading.statuses.clear();
  }
}

const sole = (list: StatusValue[]) => (list.length === 1 ? list[0] : undefined);
type Column = TableColumn | undefined;

class StatusMeanings {
  readonly #reading: Reading;
  readonly #status: TableColumn;
  readonly #values: StatusValue[];
  readonly #words: Map<StatusValue, StatusMeaning>;
  readonly #initial: StatusValue | undefined;
  /** What the claim asks for and writes, and what each index of waiting jobs holds. */
  readonly #asked: StatusValue[];
  readonly #written: StatusValue | undefined;
  readonly #indexed: StatusValue[][];
  /** Workers may take only one of two words such as "created" and "queued", so each needs more than its word. */
  readonly #rivals: StatusValue[];
  readonly #ends: Column[];
  readonly #marks: Column[];

  constructor(reading: Reading, status: TableColumn, values: StatusValue[], labels: Sample['labels']) {
    const { pickedUpAt, finishedAt, failedAt, cancelledAt, owner, leaseUntil } = reading.columns;
    [this.#reading, this.#status, this.#values] = [reading, status, values];
    reading.statuses = new Map();
    this.#words = new Map([...commented(status, values), ...labelled(status, labels), ...wordsOf(values)]);
    this.#initial = defaultOf(status);
    const through = (branches: Branch[]) =>
      values.filter((value) => branches.some((branch) => accepts(branch, status, value)));
    this.#written = sole([...new Set(testsOn(reading.sets, status).flatMap((test) => test.values ?? []))]);
    // It may also take over jobs from a dead worker. A failed value that it asks for is a retry, which is read later.
    const isTakenOver = (value: StatusValue) =>
      value === this.#written ||
      (reading.claimed.length > 1 &&
        value !== this.#initial &&
        this.#word(value) !== 'scheduled' &&
        !through(reading.claimed.slice(0, 1)).includes(value) &&
        this.#word(value) !== 'waiting');
    this.#asked = through(reading.claimed).filter((value) => !isTakenOver(value));
    this.#indexed = reading.indexes.map(({ branches }) => through(branches));
    this.#rivals = values.filter(
      (value) => this.#word(value) === 'waiting' && !/retr|requeue/i.test(labels[value ?? ''] ?? value ?? ''),
    );
    this.#ends = [finishedAt, failedAt, cancelledAt];
    this.#marks = [pickedUpAt, owner, leaseUntil];
  }

  #word(value: StatusValue): Meaning {
    return this.#words.get(value)?.meaning ?? 'unknown';
  }

  #assign(value: StatusValue | undefined, meaning: Meaning, reason: string): void {
    const { statuses } = this.#reading;
    if (value !== undefined && !statuses.has(value)) statuses.set(value, { meaning, reason });
  }

  #unassigned(test: (value: StatusValue) => unknown): StatusValue[] {
    return this.#values.filter((value) => !this.#reading.statuses.has(value) && test(value));
  }

  #has(meaning: Meaning): boolean {
    return this.#reading.valuesMeaning(meaning).length > 0;
  }

  #rows(value: StatusValue) {
    return this.#reading.rows.withStatus((each) => each === value);
  }

  #all(value: StatusValue, ...columns: Column[]): boolean {
    return this.#rows(value).shareSet(...columns) >= 0.9;
  }

  #none(value: StatusValue, ...columns: Column[]): boolean {
    return this.#rows(value).setIn(...columns).count === 0;
  }

  #mayWait(value: StatusValue): boolean {
    return !HELD.test(value ?? '') && !this.#all(value, ...this.#ends) && !this.#all(value, ...this.#marks);
  }

  /** Most rows have it, apart from the newer ones, in a table that keeps its jobs. */
  #isUsualEnd(value: StatusValue): boolean {
    const reading = this.#reading;
    const later = reading.rows.withStatus((each) => each === value || !reading.valuesMeaning('waiting').includes(each));
    return !reading.deletesJobs && value !== this.#initial && later.isMostly(this.#rows(value));
  }

  byWords(): void {
    const [{ shape, columns }, status, initial] = [this.#reading, this.#status, this.#initial];
    const [values, rivals, asked] = [this.#values, this.#rivals, this.#asked];
    const hasWaitingWord = values.some((value) => this.#word(value) === 'waiting');
    const isLater = (value: StatusValue) =>
      /^(running|done|failed|cancelled)$/.test(this.#word(value)) || STOPPING.test(value ?? '');
    const isClosed = status.labels !== null || valuesIn(tokensOf(status.checks), status.name).length > 0;
    const times = shape.columns.filter((column) => isCalendar(column) && column !== columns.dueAt);
    const isAfter = (value: StatusValue, other: StatusValue) =>
      this.#rows(other).count > 0 && times.some((time) => this.#all(value, time) && this.#none(other, time));
    const listed = asked.length > 0 ? asked : this.#indexed.filter((list) => !list.some(isLater)).flat();
    const taken = rivals.filter((value) => listed.includes(value));
    // An index may hold a later stage too, which its rows show by a time of their own.
    const trusted = taken.filter(
      (value) => asked.length > 0 || taken.length === 1 || !rivals.some((other) => isAfter(value, other)),
    );
    const chosen: (StatusValue | undefined)[] = trusted.length > 0 ? trusted : [initial];
    const hasRivals = new Set(rivals.map((value) => value?.toLowerCase())).size > 1;
    const usualEnd = values.find((value) => this.#isUsualEnd(value));

    for (const [value, { meaning, reason }] of this.#words) {
      if (meaning === 'waiting') {
        if (!hasRivals || !rivals.includes(value) || chosen.includes(value)) this.#assign(value, meaning, reason);
      } else if (meaning === 'scheduled') {
        const isOnlyStart = isClosed && values.every((each) => each === value || isLater(each));
        const isNewest =
          this.#reading.rows
            .newest(3)
            .withStatus((each) => each === value)
            .having(columns.dueAt, 'past').count === 3;
        if (
          !hasWaitingWord &&
          initial === undefined &&
          /^scheduled$/i.test(value ?? '') &&
          (isNewest || !(columns.dueAt ?? columns.delay))
        )
          this.#assign(value, 'waiting', 'no other value waits, and new jobs that are due have it');
        else if (isOnlyStart)
          this.#assign(value, 'waiting', 'the column allows no other value that a job could wait in');
        else if (!asked.includes(value) && !(value === initial && !hasWaitingWord))
          this.#assign(value, meaning, reason);
      } else if (
        value === usualEnd &&
        meaning === 'running' &&
        meaningOf(value) === 'unknown' &&
        !values.some((each) => this.#word(each) === 'done')
      ) {
        // "Dequeued" and "fetched" may be where a job ends.
      } else if (
        meaning === 'done' &&
        usualEnd !== undefined &&
        value !== usualEnd &&
        this.#isYoung(value) &&
        /sent|publish|deliver/i.test(value ?? '')
      ) {
        // "Sent" may be a step on the way to "acknowledged".
      } else if (value !== initial || hasWaitingWord || !this.#mayWait(value)) this.#assign(value, meaning, reason);
      // Such as "published" for an event that has yet to be handled, or "active" for one that is switched on.
      else if (this.#rows(value).count === 0 || !(meaning === 'running' ? columns.pickedUpAt : columns.finishedAt)) {
        if (usualEnd === undefined && !asked.includes(value))
          this.#assign(value, 'unknown', `its word says ${meaning}, but it is the column's default`);
      }
    }
  }

  bySchemaAndClaim(): void {
    const [initial, indexed, written] = [this.#initial, this.#indexed, this.#written];
    for (const value of this.#asked)
      if (!this.#all(value, ...this.#ends)) this.#assign(value, 'waiting', "the workers' claim asks for it");
    if (
      written !== undefined &&
      this.#none(written, ...this.#ends) &&
      !this.#isUsualEnd(written) &&
      this.#has('waiting')
    )
      this.#assign(written, 'running', "the workers' claim sets it");
    const alone = indexed.flatMap((list) => (list.length === 1 && this.#mayWait(list[0] as StatusValue) ? list : []));
    if (initial !== undefined && this.#mayWait(initial)) {
      if (indexed.flat().includes(initial))
        this.#assign(initial, 'waiting', 'it is the default, and a partial index holds it');
      else if (!this.#has('waiting') && (alone.length === 0 || isCount(this.#status)))
        this.#assign(initial, 'waiting', "it is the column's default");
    }
    if (!this.#has('waiting'))
      this.#assign(sole(this.#unassigned((value) => alone.includes(value))), 'waiting', 'a partial index holds it');
  }

  /** By the times and marks that each value's rows have. */
  byTimes(): void {
    const { pickedUpAt, finishedAt, failedAt, cancelledAt, error } = this.#reading.columns;
    const [ends, marks, values] = [this.#ends, this.#marks, this.#values];
    const setIn = (column: Column) => `its rows have ${column?.name} set`;
    for (const value of this.#unassigned((each) => this.#all(each, cancelledAt) && !this.#isUsualEnd(each)))
      this.#assign(value, 'cancelled', setIn(cancelledAt));
    for (const value of this.#unassigned((each) => this.#all(each, finishedAt) && this.#all(each, error, failedAt)))
      this.#assign(value, 'failed', `${setIn(finishedAt)}, and an error`);
    const ended = this.#unassigned((value) => this.#all(value, finishedAt));
    const ran = ended.length > 1 && pickedUpAt ? ended.filter((value) => !this.#none(value, pickedUpAt)) : ended;
    if (!this.#has('done') && !this.#reading.deletesJobs)
      this.#assign(
        sole(ran.filter((value) => !UNSUCCESSFUL.test(value ?? ''))),
        'done',
        `${setIn(finishedAt)}, and no other value's do without an error`,
      );
    if (finishedAt && !this.#has('running')) {
      const mark = marks.find((column) => column);
      const running = this.#unassigned(
        (value) =>
          this.#all(value, mark) &&
          this.#none(value, ...ends) &&
          !this.#all(value, error) &&
          this.#reading.leftBehind(this.#rows(value)).count < 2,
      );
      this.#assign(sole(running), 'running', `${setIn(mark)}, and not ${finishedAt.name}`);
    }
    if (this.#has('waiting')) return;
    const untouched = sole(
      this.#unassigned((value) => this.#rows(value).count > 0 && this.#none(value, ...ends, ...marks, error)),
    );
    const othersEnd = values.length > 1 && this.#unassigned((value) => value !== null).length === 0;
    // Or it might be a job that was cancelled before it began. Numbers count up from the first state.
    const isFirst = isCount(this.#status) && pickedUpAt && values.every((value) => Number(value) >= Number(untouched));
    const isOnly = untouched === null ? othersEnd || pickedUpAt : this.#has('running') && this.#has('done');
    if (untouched !== undefined && (isFirst || isOnly) && this.#mayWait(untouched))
      this.#assign(untouched, 'waiting', 'only its rows have not been started');
  }

  #isYoung(value: StatusValue): boolean {
    return this.#reading.leftBehind(this.#rows(value)).count < this.#rows(value).count / 2;
  }

  /** Old rows have the values in which jobs end, and the newest the one in which they begin. */
  byAge(): void {
    const reading = this.#reading;
    const { rows, columns } = reading;
    const free = (test: (value: StatusValue) => unknown) =>
      this.#unassigned((value) => this.#rows(value).count > 0 && !HELD.test(value ?? '') && test(value));
    const hasFailed = (value: StatusValue) =>
      reading.failedBefore(this.#rows(value)).count >= 0.9 * this.#rows(value).count;
    const [end] = free(
      (value) =>
        this.#isUsualEnd(value) &&
        this.#word(value) !== 'waiting' &&
        !UNSUCCESSFUL.test(value ?? '') &&
        !hasFailed(value),
    );

    if (!this.#has('waiting') && (end !== undefined || reading.hasHistory)) {
      const [first] = free(
        (value) => value !== end && rows.newest(1).list[0]?.status === value && this.#isUntouched(value),
      );
      this.#assign(first, 'waiting', 'the newest rows have it, and nothing that older ones were given');
    }
    if (!this.#has('waiting')) return;
    if (!this.#has('done')) this.#assign(end, 'done', 'most old rows have it');
    if (!reading.hasHistory) return;

    const starts = [columns.pickedUpAt, columns.owner, columns.worker];
    const stayed = free(
      (value) => !this.#isYoung(value) && this.#word(value) === 'unknown' && !STOPPING.test(value ?? ''),
    );
    for (const value of stayed.filter(hasFailed))
      this.#assign(value, 'failed', 'old rows have it, after a failed attempt');
    if (!this.#has('failed') && this.#has('done'))
      this.#assign(
        sole(stayed.filter((value) => this.#all(value, ...starts))),
        'failed',
        'it is the only other end of jobs that have started',
      );

    const young = free((value) => this.#isYoung(value));
    const isNotDue = (value: StatusValue) => this.#rows(value).having(columns.dueAt, 'future').count > 0;
    const [waiting] = reading.valuesMeaning('waiting');
    const isHeld = (value: StatusValue) =>
      this.#all(value, ...starts, columns.leaseUntil) ||
      (isCount(this.#status) && Number(value) === Number(waiting) + 1 && this.#rows(value).count > 1);
    if (!this.#has('running'))
      this.#assign(
        sole(
          young.filter(
            (value) =>
              !hasFailed(value) &&
              !isNotDue(value) &&
              this.#none(value, ...this.#ends) &&
              (isHeld(value) ||
                (young.length === 1 &&
                  this.#word(value) === 'unknown' &&
                  this.#rows(value).count > 1 &&
                  this.#has('failed'))),
          ),
        ),
        'running',
        'only new rows have it, once a worker has taken them',
      );
    for (const value of young.filter(
      (each) =>
        this.#rows(each).where((row) => !reading.wasTried(row)).count === 0 && isNotDue(each) && this.#has('running'),
    ))
      this.#assign(value, 'waiting', 'jobs have it until their retry is due');
  }

  /** Its rows lack a mark that taken jobs have, or have not been changed where finished ones have. */
  #isUntouched(value: StatusValue): boolean {
    const reading = this.#reading;
    const own = this.#rows(value).where((row) => !reading.wasTried(row));
    const young = reading.rows.withStatus((each) => each !== value && this.#isYoung(each));
    const lacksMark = [...stampsIn(reading), ...this.#marks].some(
      (mark) => own.shareSet(mark) < 1 && young.shareSet(mark) === 1,
    );
    const isChanged = ({ changedAt, createdAt }: { changedAt: number; createdAt: number }) =>
      changedAt > createdAt + 0.01;
    const updated = reading.shape.columns.some(
      (column) => /updat|modif|chang/i.test(column.name) && isCalendar(column),
    );
    const isUnchanged = updated && own.newest(3).where(isChanged).count === 0;
    const isLowest = isCount(this.#status) && this.#values.every((each) => Number(each) >= Number(value));
    return (
      lacksMark ||
      isUnchanged ||
      own.having(reading.columns.dueAt, 'future').count > 0 ||
      (isLowest && (value === '0' || young.count > 0))
    );
  }

  /** By the way that rows were seen to move. */
  byMoves(moves: Move[]): void {
    const { statuses } = this.#reading;
    const often = moves.filter(({ count }) => count >= FEWEST_MOVES);
    const after = (value: StatusValue) => often.filter(({ from }) => from === value).map(({ to }) => to);
    const ofNewRows = often.filter(({ from, to }) => from === undefined && after(to).length > 0).map(({ to }) => to);
    const first = sole(ofNewRows.filter((value) => !ofNewRows.some((other) => after(other).includes(value))));
    if (first !== undefined) {
      const middle = this.#values.filter((value) => value !== first && after(value).length > 0);
      // With more steps than waiting, running and an end, the first may be a draft.
      if (!this.#has('waiting') && middle.length <= 1 && this.#mayWait(first))
        this.#assign(first, 'waiting', 'new rows have it, and then move on');
      if (statuses.get(first)?.meaning === 'waiting' && !this.#has('running'))
        this.#assign(sole(middle), 'running', 'rows pass through it after waiting');
    }
    const undecided = this.#unassigned((value) => this.#rivals.includes(value));
    if (!this.#has('waiting'))
      this.#assign(sole(undecided), 'waiting', 'its word, and the other such words are later states');
    for (const value of undecided) {
      const isTaken = after(value).some((next) => /^(running|done)$/.test(statuses.get(next)?.meaning ?? ''));
      if (isTaken) this.#assign(value, 'waiting', 'workers take rows that have it');
      else this.#assign(value, 'unknown', 'several values say waiting, and nothing shows that workers take this one');
    }
  }
}

/** By the names in the table that the column refers to. */
function labelled({ names }: TableColumn, labels: Sample['labels']): [StatusValue, StatusMeaning][] {
  const words = wordsOf(Object.values(labels));
  return Object.entries(labels).flatMap(([value, label]) => {
    const meaning = words.get(label)?.meaning;
    return meaning ? [[value, { meaning, reason: `${names?.name} calls it "${label}"` }]] : [];
  });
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
