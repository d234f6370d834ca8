import type { Figures, History, Percentiles } from '../contract/history.ts';
import { errorsOf } from '../history/errors.ts';
import { describeNote } from '../history/notes.ts';
import { plotsOf } from '../history/plots.ts';
import { describeIncident } from '../waits/describe.ts';
import type { Wording } from '../wording.ts';
import { type Block, heading, note, paragraph, section } from './document.ts';

const SHOWN = { queues: 20, incidents: 50, errors: 10, jobs: 5 };

export function historyPart(history: History, wording: Wording): Block[] {
  const { from, to, source, all, queues, incidents, notes } = history;
  if (queues.length === 0 || !all.series) return [];
  const { time, duration, name } = wording;
  const number = (amount: number) => amount.toLocaleString('en');
  const three = ({ p50, p95, max }: Percentiles) =>
    max === null ? 'unknown' : [p50, p95, max].map((ms) => duration(ms ?? 0)).join(' / ');
  const figures = ({ ready, finished, failed, waitMs, runMs }: Figures) => [
    ...[ready, finished, failed].map(number),
    ...[waitMs, runMs].map(three),
  ];
  const someOf = (jobs: string[]) => jobs.slice(0, SHOWN.jobs).map(wording.job).join(', ');
  const longest = incidents.toSorted((a, b) => b.longest.waitMs - a.longest.waitMs).slice(0, SHOWN.incidents);
  const errors = errorsOf(history.errors, undefined);
  const bands = incidents.map((incident) => ({ from: incident.from, to: incident.to ?? to }));
  return [
    heading(2, 'History'),
    paragraph(
      `From ${time(from)} to ${time(to)}, ${source === 'table' ? 'as the table holds it' : 'as it was watched'}.`,
    ),
    { type: 'plots', plots: plotsOf(history, all.series), bands, from, to },
    ...section(
      heading(3, 'Queues'),
      ['Queue', 'Ready', 'Finished', 'Failed', 'Wait: median / p95 / max', 'Run: median / p95 / max'],
      queues
        .slice(0, SHOWN.queues)
        .map((each) => [each.queue === null ? '' : name('queue', each.queue), ...figures(each)]),
      queues.length,
    ),
    ...section(
      heading(3, 'Incidents'),
      ['From', 'Cause', 'What happened', 'First jobs'],
      longest
        .sort((a, b) => a.from - b.from)
        .map((each) => [
          time(each.from),
          `${each.code} (${each.basis})`,
          describeIncident(each, wording).summary,
          someOf(each.jobs),
        ]),
      incidents.length,
    ),
    ...section(
      heading(3, 'Errors'),
      ['Jobs', 'Error', 'First', 'Last'],
      errors
        .slice(0, SHOWN.errors)
        .map((each) => [number(each.count), name('error', each.message), time(each.first), time(each.last)]),
      errors.length,
    ),
    ...notes.map((each) => note(describeNote(each, wording))),
  ];
}
