import type { History } from '../../../shared/contract/history.ts';
import { describeScan } from '../../../shared/history/notes.ts';
import { unknownQueue } from '../../../shared/history/queue-names.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { checkFilter } from '../../engine/browse/conditions.ts';
import { HistoryReader } from '../../engine/history/history-reader.ts';
import { withBrowser } from './browser.ts';
import { EXIT } from './exit-status.ts';
import type { SessionFlags } from './options.ts';
import { historyJson, historyReport } from './output/history-report.ts';
import { printAnswer } from './output/print-answer.ts';
import { pacedProgress } from './output/progress.ts';
import { queueHeading } from './output/queue-heading.ts';
import { tell } from './output/tell.ts';
import { rangeOf, type TimeFlags } from './time-options.ts';

export type HistoryFlags = SessionFlags & TimeFlags & { queue?: string; everyRow?: boolean; json?: boolean };

const DEFAULT_MS = 24 * 3_600_000;

export async function history(source: string | undefined, flags: HistoryFlags): Promise<void> {
  const { queue, everyRow } = flags;
  const range = (now: number) => rangeOf(flags, now, DEFAULT_MS);
  // A time that cannot be read is refused before anything connects.
  range(Date.now());
  await withBrowser(source, flags, async (browser, profile, signal) => {
    checkFilter(profile, { queue });
    const progress = pacedProgress();
    const found = await new HistoryReader(browser, profile).read(
      { range, queue, everyRow },
      {
        signal,
        onScan: (cost) => tell(`${describeScan(cost, everyRow)} Ctrl-C stops.`),
        onProgress: ({ readRows, rows }) => progress(`Read ${Math.floor((100 * readRows) / rows)}%; Ctrl-C stops…`),
      },
    );
    const names = found.queues.map((each) => each.queue);
    if (found.complete && queue !== undefined && !names.includes(queue) && !(await browser.hasQueue(profile, queue))) {
      const { queues } = await browser.overview(profile);
      throw unknownQueue(queue, [...names, ...queues.map((each) => each.queue)]);
    }
    await print(found, profile, flags);
  });
}

async function print(found: History, profile: Profile | null, { queue, json }: HistoryFlags): Promise<void> {
  await printAnswer(historyJson(found, queue), json, (paint) => [
    ...queueHeading(profile, paint).slice(0, 1),
    ...historyReport(found, queue, paint),
  ]);
  if (found.complete) return;
  tell('Cancelled: these figures are of the newest jobs only, and no causes were sought.');
  process.exitCode = EXIT.interrupted;
}
