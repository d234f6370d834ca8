// The names that hand-made job tables commonly use, in order of preference. Letter case and underscores do not count.
import type { RowState } from '../../../shared/vocabulary.ts';

const words = (list: string) => list.split(' ');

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

export const COLUMN_WORDS = {
  key: words('id jobid taskid msgid uuid key'),
  status: words('status state jobstatus jobstate taskstatus taskstate'),
  doneFlag: words(
    'done processed completed finished sent published handled isdone isprocessed issent iscompleted isfinished ispublished',
  ),
  value: words('payload args arguments data body message params input job'),
  createdAt: words('createdat insertedat enqueuedat queuedat createdon created createddate'),
  dueAt: words(
    'runat dueat scheduledat scheduledfor availableat runafter executeat executeafter startafter notbefore visibleat processat processafter nextattemptat nextrunat',
  ),
  pickedUpAt: words('claimedat startedat pickedupat pickedat lockedat startedon attemptedat reservedat'),
  /** Unlike a pickup time, this is cleared when the job is let go. */
  lockedAt: words('lockedat reservedat'),
  owner: words('lockedby claimedby leasedby leaseowner lockowner'),
  cancelledAt: words('cancelledat canceledat'),
  failedAt: words('failedat discardedat deadat'),
  finishedAt: words(
    'finishedat completedat processedat doneat sentat publishedat deliveredat dispatchedat handledat completedon',
  ),
  leaseUntil: words(
    'leaseuntil leaseduntil leaseexpiresat leaseexpires lockeduntil lockexpiresat claimeduntil claimexpiresat',
  ),
};

export function plainWord(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

export function isWaitingWord(status: string): boolean {
  return STATUS_WORDS.waiting.includes(status.trimEnd().toLowerCase());
}

export function isStatusWord(status: string): boolean {
  return Object.values(STATUS_WORDS).some((list) => list.includes(status.trimEnd().toLowerCase()));
}
