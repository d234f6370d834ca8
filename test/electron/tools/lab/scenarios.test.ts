import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { Session } from '../../../../electron/engine/session/session.ts';
import { delivery } from '../../../../electron/tools/lab/experiments/catalogue.ts';
import { runExperiment } from '../../../../electron/tools/lab/experiments/experiment.ts';
import { pollTax } from '../../../../electron/tools/lab/experiments/poll-tax.ts';
import { Lab } from '../../../../electron/tools/lab/lab.ts';
import { SCENARIOS } from '../../../../electron/tools/lab/scenarios/catalogue.ts';
import { runLine } from '../../../../electron/tools/lab/scenarios/line.ts';
import { commit, notify, ring } from '../../../../electron/tools/lab/scenarios/steps.ts';
import { until } from '../../../support/until.ts';

const PATIENCE_MS = 20_000;
let lab: Lab;
let session: Session;

beforeAll(async () => {
  lab = await Lab.start();
  session = new Session(lab.sessionOptions);
  await session.start();
  lab.attach(session);
});
beforeEach(() => {
  lab.context.patienceMs = PATIENCE_MS;
});
afterAll(() => session.close().finally(() => lab.stop()));

const open = () => lab.scenarios.state.open;

async function stepThrough(name, through = '') {
  await lab.scenarios.open(name);
  for (const { text } of open().lines) {
    await lab.scenarios.next();
    if (through && text.startsWith(through)) return;
  }
}

test.each(SCENARIOS.map(({ name }) => name))('%s goes as it says', async (name) => {
  await stepThrough(name);
  expect(open().lines.filter(({ result }) => !result.agrees)).toEqual([]);
  expect(open().verdict).toBe('agrees');
});

test.each(SCENARIOS)('$name would notice a wrong expectation in any field of any line', async ({ script }) => {
  for (const line of script(await lab.context.prepare())) {
    let observation: unknown;
    const run = async (stage) => {
      observation = await line.run(stage);
      return observation;
    };
    expect(await runLine({ ...line, run }, lab.context)).toMatchObject({ agrees: true });
    if (line.kind !== 'control') expect(line.wanted).not.toEqual({});
    for (const field of Object.keys(line.wanted)) {
      const sabotaged = {
        ...line,
        eventually: false,
        wanted: { ...line.wanted, [field]: 'wrong' },
        run: () => observation,
      };
      expect(await runLine(sabotaged, lab.context)).toMatchObject({ agrees: false });
    }
  }
});

test.each([
  ['silence after a commit', ring('wake'), 0, 1],
  ['a fold of unequal payloads', [notify('one'), notify('two'), commit('P')], 1, 2],
  ['two hints from one', ring('wake'), 2, 1],
])('an experiment that expects %s fails every run', async (_, lines, expected, heard) => {
  const result = await runExperiment(delivery('wrong', 'Wrong.', lines, expected), lab.context, () => true);
  expect(result.passed).toBe(0);
  expect(result.failures).toEqual(Array(30).fill(expect.stringContaining(`A had received ${heard} hint`)));
});

test('poll-tax fails a run whose job is not found', async () => {
  const jobs = await lab.context.prepare();
  await lab.context.script("ALTER TABLE jobs ALTER status SET DEFAULT 'done'");
  lab.context.patienceMs = 0;
  const runs = pollTax.measure(lab.context, jobs);
  const { value } = await runs.next();
  await runs.return();
  await lab.context.script("ALTER TABLE jobs ALTER status SET DEFAULT 'pending'");
  expect(value).toEqual({ failure: expect.stringContaining(`to find job ${jobs[0]}`) });
});

test('playing stops at the line that a stray hint makes untrue', async () => {
  await stepThrough('before-commit', 'P notify');
  await lab.act('enqueue');
  lab.scenarios.play();
  await until(() => !open().playing);
  expect(open().verdict).toBe('differs');
  expect(open().lines[open().position - 1].result).toMatchObject({
    agrees: false,
    happened: 'A had received 1 hint when the fence came.',
  });
});

test("a scenario still agrees at a person's pace, and can be paused", async () => {
  await lab.scenarios.open('overlap');
  lab.scenarios.play();
  await until(() => open().position > 0);
  lab.scenarios.pause();
  expect(open()).toMatchObject({ playing: false, verdict: null });
  lab.scenarios.play();
  await until(() => !open().playing, 60_000);
  expect(open().verdict).toBe('agrees');
  await expect(lab.scenarios.next()).rejects.toThrow('has ended');
});

test('opening stops the worker and empties the queue', async () => {
  await lab.scenarios.close();
  for (const action of ['start-worker', 'enqueue-three', 'cut-listener']) await lab.act(action);
  await lab.scenarios.open('case-1');
  expect(lab.status).toMatchObject({ listenerCut: false, worker: { state: 'stopped' } });
  expect(await lab.context.rows('SELECT id FROM jobs')).toEqual([]);
  expect(lab.context.stepper.armed).toBe(true);
});

test.each([
  ['case-2', 'P notify'],
  ['case-6', 'P insert'],
  ['case-7', 'P insert'],
  ['case-8', 'Take UPDATE'],
])('closing %s half-way leaves a lab that works', async (name, through) => {
  await stepThrough(name, through);
  await lab.scenarios.close();
  expect([open(), lab.context.stepper.armed, lab.status.listenerCut]).toEqual([null, false, false]);
  const left =
    await lab.context.rows(`SELECT relrowsecurity AS hides, has_table_privilege('app', oid, 'UPDATE') AS updates,
    (SELECT count(*) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'u') AS constraints
    FROM pg_class c WHERE relname = 'jobs'`);
  expect(left).toEqual([{ hides: 'f', updates: 't', constraints: '0' }]);
});

test('a measurement keeps the lab to itself, and one that is stopped has no result', async () => {
  const measured = lab.scenarios.measure(['poll-tax']);
  await expect(lab.act('enqueue')).rejects.toThrow('is measuring');
  await expect(lab.scenarios.open('case-1')).rejects.toThrow('is measuring');
  await until(() => lab.scenarios.state.progress.done > 0);
  lab.scenarios.pause();
  expect(await measured).toEqual([]);
  expect(lab.scenarios.state).toMatchObject({ progress: null, results: [] });
  expect(lab.context.stepper.armed).toBe(false);
});

test('the lab takes no session on another server', () => {
  const { target, queue } = lab.sessionOptions;
  const other = new Session({ target: { ...target, port: lab.sessionOptions.listenerTarget.port }, queue });
  expect(() => lab.attach(other)).toThrow("not the lab's own");
});

test('a scenario that is left until its transaction times out says so, and does not go on to commit', async () => {
  await session.close();
  session = new Session({ ...lab.sessionOptions, intervals: { holdMs: 1500 } });
  await session.start();
  lab.attach(session);
  const { name } = SCENARIOS.find(({ script }) => script(['1', '2', '3', '4', '5'])[0].text === 'P insert');
  await lab.scenarios.open(name);
  await lab.scenarios.next();
  await until(() => lab.context.stepper.records.some(({ step }) => step === 'timeout'));
  lab.scenarios.play();
  await until(() => !open().playing);
  expect(open()).toMatchObject({ position: 2, verdict: 'differs' });
  expect(open().lines[1].result.happened).toContain("P's transaction timed out");
});
