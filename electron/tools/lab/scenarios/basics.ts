import { hears, ledgerHint, ledgerRow, tableHolds } from './checks.ts';
import type { Scenario } from './line.ts';
import { CHANNEL } from './queue.ts';
import { commit, drain, enqueue, insert, inspect, notify, register, ring, rollback, step, TOO_LONG } from './steps.ts';

export const workedSequence: Scenario = {
  name: 'worked-sequence',
  group: 'basics',
  title: 'A healthy queue, from start to finish',
  expect: 'Both workers hear a job, and one gets it. Then three jobs share a single wake, and a drain finds them all.',
  lesson: 'Listen, commit, look at the table, and then wait. After every wake, claim until nothing is left.',
  script: ([one, two, three, four]) => [
    ...register('A'),
    ...register('B'),
    ...inspect('A', [], 'A finds nothing waiting.'),
    ...inspect('B', [], 'Nor does B.'),
    ...enqueue(one),
    hears('A', 1, 'A is woken.'),
    hears('B', 1, 'So is B: a hint goes to every listener.'),
    step('A claim', `A locks job ${one}.`, { jobs: [one] }),
    step('B claim', 'B skips the locked row, and gets nothing.', { jobs: [], skipped: [one] }),
    commit('B'),
    step('A complete', 'A finishes the job.', { jobs: [one] }),
    commit('A'),
    ...[two, three, four].map(insert),
    notify('wake', 'One hint will do for all three.'),
    commit('P'),
    hears('A', 1, 'A is woken once.'),
    hears('B', 1, 'B is woken once.'),
    ...drain('B', [two, three, four]),
    ...drain('A', []),
    ledgerRow(four, { state: 'done', next: 'none' }, 'The last job is done too.'),
  ],
};

export const startUpRace: Scenario = {
  name: 'start-up-race',
  group: 'basics',
  title: 'The start-up race',
  expect: 'A looks and then listens, and misses a job that lands in between. B listens and then looks, and finds it.',
  lesson: 'Only LISTEN first leaves no moment that neither the inspection nor a hint covers.',
  script: ([job]) => [
    ...inspect('A', [], 'A looks first, and the queue is empty.'),
    ...enqueue(job),
    ...register('A'),
    hears('A', 0, 'The hint went out before A listened. A would now sleep beside a waiting job.'),
    ...register('B'),
    ...inspect('B', [job], 'B has missed the same hint, but looks after listening.'),
    ...drain('B', [job]),
  ],
};

export const overlap: Scenario = {
  name: 'overlap',
  group: 'basics',
  title: 'A hint for a row that is already known',
  expect: 'The hint is already observed, and makes no second job. Two workers hear it, and one wins the row.',
  lesson: 'Listening before looking can report a job twice. That is harmless when the claim decides who runs it.',
  script: ([job]) => [
    ...register('A'),
    ...register('B'),
    insert(job),
    commit('P', 'The row goes ahead of its hint here, so that the inspection is sure to win the race.'),
    ...inspect('A', [job], "A's first inspection finds the job."),
    ledgerRow(job, { state: 'ready', next: 'claim' }, "So does Doorbell's."),
    ...ring(job),
    ledgerHint(1, { payload: job, outcome: 'already-observed' }, 'It points at a row that was already observed.'),
    hears('A', 1, 'A hears of a job that it knows about.'),
    hears('B', 1, 'B hears of it too.'),
    step('B claim', 'B gets there first.', { jobs: [job] }),
    step('A claim', 'A skips the locked row.', { jobs: [], skipped: [job] }),
    commit('A'),
    step('B complete', 'B finishes the job.', { jobs: [job] }),
    commit('B'),
    tableHolds({ [job]: 'done' }, 'There was only ever one job.'),
  ],
};

export const unlisten: Scenario = {
  name: 'unlisten',
  group: 'basics',
  title: 'UNLISTEN',
  expect: 'A keeps its connection and stops hearing. Listening again brings back nothing that it missed.',
  lesson: 'A live connection is no proof of a registration. After any new LISTEN, look at the table.',
  script: ([one, two]) => [
    ...register('A'),
    ...enqueue(one),
    hears('A', 1, 'A hears the first job.'),
    step(`A unlisten channel=${CHANNEL}`, 'Like LISTEN, it counts from its commit.'),
    commit('A'),
    ...enqueue(two),
    hears('A', 0, 'The fence arrives on the same connection, and the hint does not.'),
    step(`A listen channel=${CHANNEL}`, 'A asks for the channel again.'),
    commit('A'),
    hears('A', 0, 'Nothing is replayed.'),
    ...inspect('A', [one, two], 'The table has both jobs.'),
  ],
};

export const payloadLimit: Scenario = {
  name: 'payload-limit',
  group: 'limits',
  title: 'The payload limit',
  expect: 'A payload of 7,999 bytes is delivered. One of 8,000 is an error, and so is a shorter text of as many bytes.',
  lesson: 'The limit counts bytes, not characters. An id stays far below it.',
  script: () => [
    ...register('A'),
    ...ring('x'.repeat(7_999)),
    hears('A', 1, 'The largest payload arrives.'),
    step(`P notify ${'x'.repeat(8_000)}`, 'One byte more, and the server rejects it.', TOO_LONG),
    rollback('P'),
    step(`P notify ${'x'.repeat(7_998)}é`, '7,999 characters, but é takes two bytes.', TOO_LONG),
    rollback('P'),
    hears('A', 0, 'Neither was cut short and sent.'),
  ],
};
