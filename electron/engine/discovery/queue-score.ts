// Whether a table is a queue. A miss costs the user one flag, and a false find hides the real queue among others.
import { guessColumns, isNamedFor } from './column-roles.ts';
import type { SurveyedTable } from './survey.ts';
import { insertChannels } from './triggers.ts';
import { plainWord, snakeCase } from './words.ts';

/** Django joins the words of a model's name, so only the ending is tested. */
const QUEUE_NAME = /(queue|outbox)(message|event|item|entry|entrie|record)?s?(v?\d+)?$|(job|task|work|msg)q$/;
const WORK_NAME = /(^|[^a-z])(job|task|work|work_?item|inbox|inbox_?message)s?(_?v?\d+)?$/;
const QUEUE_PREFIX = /(^|_)(job|task|queue|outbox|mq)s?_/;
const JOB_NAME = /(job|task|workitem|inboxmessage)s?(v?\d+)?$/;
/** What jobs are also called, as are other things. */
const WORK_NOUN = /(message|notification|command|trigger|timer|run|execution|request|deliver(y|ie)|mail|webhook)s?$/;
const COPY_NAME =
  /(^|_)((failed|dead|archived|completed|finished)_|(archive|archived|history|log|audit|backup|bak|old|dlq|dead|failed|dead_letter)s?(_?\d+)*$)/;
const RECORD_NAME = /(user|account|customer|member|order|product|invoice|subscription|post|comment|session|network)s?$/;
/** A job board, a to-do list, or a login that counts attempts and locks. */
const HUMAN_COLUMN = /^(.*title|description|salary|assignee.*|assignedto.*|username|.*password.*)$/;
const HUMAN_DATE = /^(due.*|scheduled.*)$/;
const BOOKKEEPING = /^(updated|modified|priority)/;
const ARGUMENTS = /^(payload|args|arguments|kwargs|params|taskparams|handler|argskwargs|payloadcontent|serialized.*)$/;
const WORK_CHANNEL = /job|task|queue|work|wake|outbox/i;

const ENOUGH = 3;

export function looksLikeQueue({ name, columns, bells, hasPartialIndex }: SurveyedTable): boolean {
  const word = plainWord(name);
  const roles = guessColumns(
    columns,
    ({ name, type }) => (type === 'int8' && !/id$/i.test(name)) || /(at|until|time)$/i.test(name),
  );
  const called = (column: { name: string } | undefined, pattern: RegExp) =>
    column !== undefined && pattern.test(plainWord(column.name));

  // A log of events may be worked off, and then has a lock and attempts, which no history of jobs needs.
  const isWorkedLog =
    /event_?logs?$/i.test(name) && roles.attempts && (roles.lockedAt ?? roles.takenFlag ?? roles.dueAt);
  if (COPY_NAME.test(snakeCase(name)) && !isWorkedLog) return false;

  const isRecord = RECORD_NAME.test(word);
  const wakes = bells.filter(({ changeFeed }) => !changeFeed);
  const ringsForWork = insertChannels(wakes).some((channel) => WORK_CHANNEL.test(channel));
  const stamped = roles.finishedAt?.nullable === true;
  const progresses = Boolean(roles.status ?? roles.doneFlag) || stamped;
  const claimed = Boolean(roles.leaseUntil ?? roles.lockedAt ?? roles.owner ?? roles.worker ?? roles.takenFlag);
  const hasArguments = called(roles.value, ARGUMENTS);
  const worked = claimed || hasArguments || wakes.length > 0 || Boolean(roles.attempts ?? roles.error);
  // Without a word boundary, as in Django's shop_emailjob, a name counts only beside a sign of workers.
  const named =
    QUEUE_NAME.test(word) || (!isRecord && (WORK_NAME.test(snakeCase(name)) || (worked && JOB_NAME.test(word))));
  const isDue =
    roles.dueAt !== undefined && (named || roles.attempts !== undefined || !called(roles.dueAt, HUMAN_DATE));
  const isRetried = called(roles.attempts, /tr(y|ie)|attempt/) && roles.value !== undefined;
  // Nothing else tells a table whose rows are deleted when done from a list of events.
  if (!(named || ringsForWork || progresses || claimed || isDue || isRetried)) return false;

  const parts = new Set<unknown>(Object.values(roles));
  const isBare = columns.every(
    (column) => (parts.has(column) && !called(column, /^(name|duedate)$/)) || called(column, BOOKKEEPING),
  );
  const hasWorkers =
    worked ||
    (roles.pickedUpAt !== undefined && stamped) ||
    (QUEUE_NAME.test(word) && (roles.pickedUpAt !== undefined || called(roles.createdAt, /queued/))) ||
    (named && progresses && roles.value !== undefined) ||
    (roles.dueAt !== undefined && !called(roles.dueAt, HUMAN_DATE)) ||
    (roles.value !== undefined && isNamedFor('value', roles.value)) ||
    (progresses && (QUEUE_NAME.test(word) || (isBare && JOB_NAME.test(word))));
  if (!hasWorkers) return false;

  const signs: [present: boolean, weight: number][] = [
    [named, 2],
    [!named && (isDue || (progresses && roles.value !== undefined)) && QUEUE_PREFIX.test(snakeCase(name)), 1.5],
    [QUEUE_NAME.test(word), 1],
    [!named && (isDue || claimed || isRetried) && WORK_NOUN.test(word), 1],
    [wakes.length > 0, 2],
    [ringsForWork, 1],
    [progresses, 1],
    [hasArguments || (named && roles.value !== undefined), 1],
    // An outbox under another name.
    [hasArguments && !roles.status && progresses, 1],
    [claimed, 1],
    [hasArguments && claimed, 1],
    [isDue, 1],
    [roles.attempts !== undefined, 1],
    [(isDue || claimed || isRetried) && columns.some((column) => called(column, /priority$/)), 1],
    [roles.maxAttempts !== undefined, 0.5],
    [hasPartialIndex && (progresses || isDue), 0.5],
    [
      progresses &&
        roles.attempts !== undefined &&
        roles.value !== undefined &&
        (isNamedFor('value', roles.value) || !called(roles.attempts, /error/)),
      1,
    ],
    [roles.pickedUpAt !== undefined && stamped, 0.5],
    [roles.task !== undefined && !called(roles.task, /^(name|type|kind|action|method)$/), 0.5],
    [roles.error !== undefined, 0.5],
    [roles.queue !== undefined, 0.5],
    [claimed && isDue && roles.queue !== undefined, 0.5],
    [isRecord, -1],
    [
      !hasArguments &&
        !(isDue && (claimed || called(roles.task, /^job/))) &&
        columns.some((column) => called(column, HUMAN_COLUMN)),
      -2,
    ],
  ];
  return signs.reduce((sum, [present, weight]) => sum + (present ? weight : 0), 0) >= ENOUGH;
}
