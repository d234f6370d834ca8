// Records the sample that the window offers: npx tsx scripts/record-sample.ts

import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { Recorder } from '../electron/engine/recording/recorder.ts';
import { Session } from '../electron/engine/session/session.ts';
import { Lab } from '../electron/tools/lab/lab.ts';

const SAMPLE = new URL('../renderer/features/recording/missed-wake.jsonl', import.meta.url);
const FINDING = 'missed-in-worker-gap';
const DEADLINE_MS = 60_000;

async function stageMissedWake(lab: Lab, session: Session): Promise<void> {
  // Healthy jobs first, so that the missed one has something to stand out from.
  for (const action of ['start-worker', 'enqueue', 'enqueue-three', 'worker-forgets', 'cut-worker'] as const) {
    await lab.act(action);
    await pause(1_200);
  }
  const signal = AbortSignal.timeout(DEADLINE_MS);
  while (!session.diagnosis.findings.get(FINDING)?.active) await pause(100, null, { signal });
  await pause(2_000);
}

const folder = await mkdtemp(join(tmpdir(), 'doorbell-sample-'));
const draft = join(folder, 'sample.jsonl');
const lab = await Lab.start();
const session = new Session(lab.sessionOptions);
const recorder = new Recorder(session, { path: draft, values: true });
try {
  await session.start();
  await stageMissedWake(lab, session);
  await recorder.stop();
  const text = await readFile(draft, 'utf8');
  const local = [homedir(), tmpdir(), process.cwd()].find((path) => text.includes(path));
  if (local) throw new Error(`The recording names ${local}, so the sample was left as it was.`);
  await writeFile(SAMPLE, text);
} finally {
  await session.close();
  await lab.stop();
  await rm(folder, { recursive: true });
}
