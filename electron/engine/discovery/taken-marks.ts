// What tells a job that a worker holds from one that waits, where no status does. A mark may outlast a failed attempt.
import { accepts, requires, testsOn, wantsUnset } from './claims.ts';
import { isNumber, type TakenMarks } from './column-roles.ts';
import { waitsUnseen } from './failures.ts';
import { claimMovesDue } from './progress-columns.ts';
import type { Reading } from './reading.ts';
import { valueIn } from './sampled-rows.ts';
import type { TableColumn } from './table-shape.ts';

export function readTakenMarks(reading: Reading, dueTimes: TableColumn[]): TakenMarks {
  const { columns, open, claimed } = reading;
  const { status, owner, worker, takenFlag, lockedAt, pickedUpAt, leaseUntil, dueAt } = columns;
  const running = reading.valuesMeaning('running');
  const waitingBranches = reading.conditions.filter(
    (branch) =>
      !running.some((value) => accepts(branch, status, value)) && testsOn(branch, status).every(({ values }) => values),
  );
  const isTested = (column: TableColumn | undefined) => testsOn(waitingBranches.flat(), column).length > 0;
  const canBeUnset = (column: TableColumn) =>
    column.nullable || column.default !== null || isNumber(column) || column.type === 'bool';
  const present = (...all: (TableColumn | undefined)[]) =>
    [...new Set(all)].filter((column) => column !== undefined).filter(canBeUnset);
  const locks = present(lockedAt, owner, takenFlag, status ? undefined : worker);
  const movesDue = claimMovesDue(reading);
  const notDue = open.where((row) =>
    [dueAt, ...dueTimes].some((column) => open.having(column, 'future').list.includes(row)),
  );
  const failed = reading.failedBefore(open);
  const retrying = open.where(
    (row) => failed.list.includes(row) || (!movesDue && reading.wasTried(row) && notDue.list.includes(row)),
  );
  const stays = (column: TableColumn) =>
    !requires(claimed, column, wantsUnset) &&
    retrying.shareSet(column) === 1 &&
    (retrying.without(reading.leftBehind(retrying)).count >= 2 ||
      (!movesDue && retrying.without(notDue).count < retrying.count));

  const hasLiveLease = (rows = open) => rows.having(leaseUntil, 'future').count > 0;
  const waits = () =>
    claimed.length > 0
      ? isTested(leaseUntil) ||
        (testsOn(claimed.flat(), status).some(({ values }) => !values) &&
          testsOn(claimed.flat(), leaseUntil).length > 0 &&
          undefined)
      : waitsUnseen(reading, [dueAt, ...dueTimes]);
  const leaseAfterFailure = (): TakenMarks['leaseAfterFailure'] =>
    waits() === undefined ? 'unknown' : waits() ? 'scheduled' : 'ready';

  if (
    running.length > 0 &&
    !locks.some(isTested) &&
    !(hasLiveLease(open.without(retrying)) && reading.rowsMeaning('running').count === 0)
  ) {
    return { columns: locks, trust: 'beforeFirstRun', leaseAfterFailure: leaseAfterFailure(), movesDue: false };
  }
  const showsEnd = status ?? columns.doneFlag ?? columns.finishedAt;
  const all = present(...locks, leaseUntil ? undefined : pickedUpAt);
  if (!showsEnd && !reading.deletesJobs && open.isMostly(open.setIn(...all))) {
    return { columns: all, trust: 'never', leaseAfterFailure: 'running', movesDue: false };
  }
  const cleared = locks.filter((column) => !stays(column));
  if (cleared.length > 0) {
    const isLetGo = hasLiveLease(retrying.unsetIn(...cleared)) && hasLiveLease(open.setIn(...cleared));
    return {
      columns: cleared,
      trust: 'always',
      leaseAfterFailure: isLetGo ? leaseAfterFailure() : 'running',
      movesDue: false,
    };
  }
  if (leaseUntil) {
    const mayDelay = (leaseUntil.nullable && stays(leaseUntil)) || waitsUnseen(reading, [dueAt, ...dueTimes]);
    return { columns: [], trust: 'always', leaseAfterFailure: mayDelay ? 'unknown' : 'running', movesDue: false };
  }
  // The time of the last attempt may be written when that ends.
  const isStart =
    !/attempt/i.test(pickedUpAt?.name ?? '') ||
    reading.isSetByClaim(pickedUpAt) ||
    open
      .without(retrying)
      .setIn(pickedUpAt)
      .where(
        (row) =>
          reading.hasHistory &&
          (columns.attempts ?? columns.error) &&
          (!reading.wasTried(row) || open.setIn(columns.error).count > 0),
      ).count > 0;
  const starts = present(isStart ? pickedUpAt : undefined, ...locks);
  const [start] = starts;
  if (!start || (movesDue && !requires(claimed, start, wantsUnset)))
    return {
      columns: [],
      trust: 'always',
      leaseAfterFailure: 'running',
      movesDue,
      countsClaims:
        reading.sets.length > 0
          ? reading.isSetByClaim(columns.attempts)
          : notDue.unsetIn(columns.error).where((row) => reading.wasTried(row)).count > 0,
    };
  const isCleared =
    locks.length === 0 && !stays(start) && (!status || retrying.unsetIn(start).count > 0 || isTested(start));
  const retryMovesDue =
    retrying.where((row) => valueIn(row, dueAt) > valueIn(row, start) + 1).count > 0 && start === pickedUpAt;
  const trust = isCleared
    ? 'always'
    : retryMovesDue
      ? 'sinceDue'
      : reading.hasHistory || !status
        ? 'onFirstRun'
        : 'beforeFirstRun';
  return { columns: [start], trust, leaseAfterFailure: 'running', movesDue: false };
}
