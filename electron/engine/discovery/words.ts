// The names that hand-made job tables commonly use, in order of preference. A name only proposes: the data decides.
import type { RowState } from '../../../shared/vocabulary.ts';

const words = (list: string) => list.split(/\s+/);
const flags = (stems: string) => words(stems).flatMap((stem) => [stem, `is${stem}`, `has${stem}`, `${stem}flag`]);

export const STATUS_WORDS = {
  /** Ready once due. */
  waiting: words(`pending ready queued new waiting available todo created enqueued retry retrying retryable unprocessed
    retried requeued unsent not_started`),
  scheduled: words('scheduled delayed deferred'),
  running: words(`running processing active in_progress in-progress inprogress claimed started working executing doing
    locked picked leased reserved sending in_flight`),
  done: words('done completed complete finished succeeded success successful processed sent delivered published'),
  failed: words('failed error errored dead discarded failure dead_letter killed'),
  cancelled: words('cancelled canceled aborted'),
} satisfies Partial<Record<RowState | 'waiting', string[]>>;

export type Meaning = keyof typeof STATUS_WORDS | 'unknown';
/** A status value as text. */
export type StatusValue = string | null;

/** Letter case and underscores do not count. */
export const COLUMN_WORDS = {
  key: words('id jobid taskid msgid uuid key'),
  status: words('status state jobstatus jobstate taskstatus taskstate statusid stateid statusname statename'),
  doneFlag: flags(`done processed completed complete finished sent published handled delivered success succeeded
    executed dispatched`),
  failedFlag: flags('failed dead error errored failure'),
  cancelledFlag: flags('cancelled canceled deleted'),
  takenFlag: flags('picked locked claimed reserved running processing inprogress taken started'),
  value: words(
    'payload args arguments data body params input job taskparams kwargs handler parameters content message',
  ),
  /** From creation until due. */
  delay: words('delay delayseconds delaysecs delayms'),
  owner:
    words(`lockedby claimedby leasedby reservedby pickedby takenby lockby leaseowner lockowner leaseholder lockholder
    claimid leaseid claimtoken leasetoken locktoken`),
  queue: words('queue queuename qname taskqueue taskqueuename jobqueue queueid topic channel channelname'),
  task: words(`task taskname tasktype jobtype jobclass jobname jobtask taskpath kind type eventtype messagetype classname
    class hook function func method command action name`),
  attempts: words(`attempts attempt attemptcount numattempts attemptsmade tries trycount retries retrycount numretries
    numberofretries retried requeuecount errorcount failurecount failures`),
  maxAttempts: words('maxattempts maxtries attemptlimit maxretries retrylimit'),
  error: words(`lasterror error errormessage lasterrormessage errors errormsg errortext failurereason failreason
    failuremessage exception`),
  /** Unlike an owner, it may stay set after the job is let go. */
  worker: words('workerid worker workername workerkey workerpid processedby runnerid consumerid executorid'),
};

/** These are matched without the words that only say "time": `date_started`, `startedAtUtc` and `started` are one. */
export const TIME_WORDS = {
  createdAt: words('created create inserted enqueued queued pushed creation added submitted received publication'),
  dueAt: words(`run due scheduled scheduledfor schedule available runafter execute executeafter startafter notbefore eta
    execution visible process processafter nextattempt nextrun nextretry nexttry nextexecution retry retryafter send
    sendafter deliver deliverafter delayed delayeduntil delayuntil deferuntil deferreduntil waituntil holduntil perform attempt`),
  pickedUpAt: words(`claimed started pickedup picked fetched acquired taken start begin locked lock reserved attempted
    lastattempted lastattempt`),
  /** Unlike a pickup time, this is cleared when the job is let go. */
  lockedAt: words('locked lock reserved'),
  cancelledAt: words('cancelled canceled deleted'),
  failedAt: words('failed discarded dead'),
  finishedAt: words(`finished completed succeeded processed done sent published delivered dispatched handled completion
    finish ended end executed ran`),
  leaseUntil: words(`leaseuntil leaseduntil leaseexpires leaseexpiry leaseexpiration lockeduntil lockuntil lockexpires
    lockexpiry lockexpiration claimeduntil claimexpires reserveduntil processinguntil invisibleuntil visibilitytimeout`),
};

const TIME_BEGINNING = /^(datetime|date|time|dt|ts|job|task)(?=...)/;
const TIME_ENDING = /(?<=...)(timestamp|datetime|date|time|utc|gmt|epoch|unix|at|on|ts|ms|dt)$/;

export function plainWord(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

export function snakeCase(name: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z])|[\s-]/g, '_').toLowerCase();
}

/** What may be left of a name without its words for "time". */
export function stemsOf(name: string): string[] {
  const stems = new Set([plainWord(name), plainWord(name).replace(TIME_BEGINNING, '')]);
  for (const stem of stems) stems.add(stem.replace(TIME_ENDING, ''));
  return [...stems];
}

/** `meanings` holds what the data or the user has said of particular values. */
export function meaningOf(status: StatusValue, meanings?: ReadonlyMap<StatusValue, Meaning>): Meaning {
  const word = status?.toLowerCase() ?? '';
  const usual = Object.entries(STATUS_WORDS).find(([, list]) => list.includes(word))?.[0] as Meaning | undefined;
  return meanings?.get(status) ?? usual ?? 'unknown';
}
