// The names that hand-made job tables commonly use, in order of preference. Letter case and underscores do not count.
import type { RowState } from '../../../shared/vocabulary.ts';

const words = (list: string) => list.split(' ');
const TIME_ENDINGS = words('at on date time utc atutc onutc dateutc timeutc datetime timestamp ts');
const times = (stems: string) => TIME_ENDINGS.flatMap((ending) => words(stems).map((stem) => stem + ending));
const flags = (stems: string) => words(stems).flatMap((stem) => [stem, `is${stem}`]);

export const STATUS_WORDS = {
  /** Ready once due. */
  waiting: words(
    'pending ready queued new waiting available todo created enqueued retry retrying retryable unprocessed',
  ),
  scheduled: words('scheduled delayed deferred'),
  running: words(
    'running processing active in_progress in-progress inprogress claimed started working executing doing locked picked leased reserved sending',
  ),
  done: words('done completed complete finished succeeded success successful processed sent delivered published'),
  failed: words('failed error errored dead discarded failure dead_letter'),
  cancelled: words('cancelled canceled aborted'),
} satisfies Partial<Record<RowState | 'waiting', string[]>>;

export type Meaning = keyof typeof STATUS_WORDS | 'unknown';

export const COLUMN_WORDS = {
  key: words('id jobid taskid msgid uuid key'),
  status: words('status state jobstatus jobstate taskstatus taskstate'),
  doneFlag: flags('done processed completed complete finished sent published handled delivered success succeeded'),
  failedFlag: flags('failed dead'),
  cancelledFlag: flags('cancelled canceled deleted'),
  takenFlag: flags('picked locked claimed reserved running processing inprogress'),
  value: words('payload args arguments data body message params input job taskparams kwargs handler'),
  createdAt: [...times('created inserted enqueued queued pushed creation'), 'created'],
  dueAt: [
    ...words('runat dueat scheduledat scheduledfor availableat runafter executeat executeafter startafter notbefore'),
    ...times(
      'run due scheduled available execute execution visible process nextattempt nextrun nextretry nexttry retry',
    ),
    ...words('processafter sendafter sendat retryafter delayeduntil delayuntil nextattempt nextrun nextretry'),
  ],
  /** Seconds from creation until due. */
  delay: words('delay delayseconds'),
  pickedUpAt: times('claimed started pickedup picked locked attempted reserved'),
  /** Unlike a pickup time, this is cleared when the job is let go. */
  lockedAt: times('locked reserved'),
  owner: words('lockedby claimedby leasedby leaseowner lockowner'),
  cancelledAt: times('cancelled canceled deleted'),
  failedAt: times('failed discarded dead'),
  finishedAt: times('finished completed processed done sent published delivered dispatched handled completion finish'),
  leaseUntil: words(
    'leaseuntil leaseduntil leaseexpiresat leaseexpires lockeduntil lockexpiresat claimeduntil claimexpiresat',
  ),
  queue: words('queue queuename topic'),
  task: words('task taskname tasktype jobtype jobclass jobname kind type eventtype messagetype name'),
  attempts: words(
    'attempts attempt attemptcount numattempts attemptsmade tries trycount retries retrycount numretries',
  ),
  maxAttempts: words('maxattempts maxtries attemptlimit maxretries retrylimit'),
  error: words('lasterror error errormessage lasterrormessage errors failurereason'),
  /** Unlike an owner, it may stay set after the job is let go. */
  worker: words('workerid worker workername processedby'),
};

export function plainWord(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

export function snakeCase(name: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z])|[\s-]/g, '_').toLowerCase();
}

/** `corrected` holds what the user has said of particular values. */
export function meaningOf(status: string, corrected?: ReadonlyMap<string, Meaning>): Meaning {
  const word = status.trimEnd().toLowerCase();
  const usual = Object.entries(STATUS_WORDS).find(([, list]) => list.includes(word))?.[0] as Meaning | undefined;
  return corrected?.get(status) ?? usual ?? 'unknown';
}

export function isWaitingWord(status: string): boolean {
  return meaningOf(status) === 'waiting';
}

export function isStatusWord(status: string): boolean {
  return meaningOf(status) !== 'unknown';
}
