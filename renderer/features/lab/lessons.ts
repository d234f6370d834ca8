import type { LabAction } from '../../../shared/contract/lab.ts';
import type { Step } from './path.ts';

export const STAGES = ['Start', 'Forget', 'Cut', 'Enqueue', 'Restore', 'Fix'];

interface Lesson {
  stage: number;
  title: string;
  text: string;
  action?: LabAction;
  tone?: 'warning' | 'good';
}

export const LESSONS: Record<Step, (seen: { job: string; heard: boolean; rescans: boolean }) => Lesson> = {
  start: () => ({
    stage: 0,
    title: 'See a missed wake in five clicks',
    text: 'This is a real PostgreSQL, and yours to break. Start a small worker: it sleeps until a NOTIFY wakes it, then claims every ready job.',
    action: 'start-worker',
  }),
  forget: () => ({
    stage: 1,
    title: 'Give the worker a common bug',
    text: 'A careful worker reads the table each time that it starts listening. Make this one skip that after a reconnect, and rely on hints alone.',
    action: 'worker-forgets',
  }),
  cut: () => ({
    stage: 2,
    title: 'Break its connection',
    text: 'A failover or a network blip does this in production. Only the worker is cut off: Doorbell has a listener of its own.',
    action: 'cut-worker',
  }),
  enqueue: () => ({
    stage: 3,
    title: 'Commit a job while it is away',
    text: 'The producer does everything right: INSERT and NOTIFY in one transaction. Watch the columns above.',
    action: 'enqueue',
  }),
  restore: ({ job, heard }) => ({
    stage: 4,
    title: `Job ${job} is waiting`,
    text: `${heard ? 'Doorbell heard its hint, but the worker was away.' : 'The worker was away when its hint was sent.'} Let the worker back in, and see whether it takes the job.`,
    action: 'restore-worker',
  }),
  returning: ({ job }) => ({ stage: 4, title: 'The worker is coming back', text: `Keep an eye on job ${job}.` }),
  missed: ({ job, heard }) => ({
    stage: 5,
    tone: 'warning',
    title: `A missed wake: job ${job} stays ready`,
    text: `The worker is listening again, yet it sleeps. PostgreSQL gives a hint only to those listening at the commit${heard ? ', as Doorbell was,' : ''} and never repeats it. The fix: after every LISTEN, read the table.`,
    action: 'worker-rescans',
  }),
  fixing: ({ job }) => ({
    stage: 5,
    title: 'Try the fix',
    text: `The worker now reads the table after every LISTEN. Cut it off and restore it once more, and it should find job ${job} with no new hint.`,
    action: 'cut-worker',
  }),
  recovered: ({ job, rescans }) => ({
    stage: STAGES.length,
    tone: 'good',
    title: 'The worker is taking jobs again',
    text: rescans
      ? `It read the table, where job ${job} had been all along. In your own worker: commit LISTEN, read the table, then wait, on every connect. A slow poll is a good second guard.`
      : `Another hint woke it. Job ${job} depended on luck, and on a quiet queue that can take hours. The fix: after every LISTEN, read the table.`,
  }),
};
