import { once } from 'node:events';
import { SessionState } from '../../../shared/diagnosis/session-state.ts';
import { replayInto } from '../../engine/recording/replay.ts';
import { JsonLines } from './output/json-lines.ts';
import { readingProgress } from './output/reading-progress.ts';
import { tell } from './output/tell.ts';

/** No listener is waiting here, so a slow reader slows the replay and loses no line. */
export async function printReplay(file: string): Promise<void> {
  const state = new SessionState();
  const format = new JsonLines();
  const progress = await readingProgress(file);
  let text = '';
  const flush = async () => {
    const hasRoom = process.stdout.write(text);
    text = '';
    if (!hasRoom) await once(process.stdout, 'drain');
  };
  const { notice, endedAt } = await replayInto(state, file, {
    onChanges(changes) {
      for (const line of format.changes(changes)) text += `${line}\n`;
    },
    onProgress(read) {
      if (!process.stdout.isTTY) progress(read);
      return flush();
    },
  });
  text += `${format.summary(state.ledger.totals, endedAt)}\n`;
  await flush();
  if (notice) tell(notice);
}
