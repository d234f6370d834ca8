// biome-ignore-all lint/a11y: the grid around these rows has the focus and takes the keys.
import { type CSSProperties, type MouseEvent, memo, type ReactNode } from 'react';
import type { Job } from '../../../shared/contract/browse.ts';
import { formatDuration } from '../../../shared/wording.ts';
import { oneLine } from '../../ui/format.ts';
import { Word } from '../../ui/Word.tsx';
import { focusJobs } from './focus.ts';
import { Moment } from './Moment.tsx';
import { type Listing, useBrowse, useBrowseState } from './store.ts';

export const ROW_HEIGHT = 28;
export const rowId = (index: number) => `browse-job-${index}`;

const WIDEST_ID = 14;

type Column = { name: string; title: string; show(job: Job): ReactNode };

const text = (value: string | null) => value !== null && <code title={value}>{oneLine(value)}</code>;
const time = (iso: string | null) => iso !== null && <Moment iso={iso} short />;

/** The list takes the keys, so a checkbox must not take the focus from it. */
function keepFocusInList(event: MouseEvent) {
  event.preventDefault();
  focusJobs();
}

const WAIT: Column = { name: 'wait', title: 'Wait', show: ({ waitMs }) => waitMs !== null && formatDuration(waitMs) };

function columnsFor(fields: string[]): Column[] {
  const ifMapped = (field: string, column: Column) => (fields.includes(field) ? [column] : []);
  const times = [
    ...ifMapped('createdAt', { name: 'time', title: 'Created', show: (job) => time(job.createdAt) }),
    ...ifMapped('dueAt', { name: 'time', title: 'Due', show: (job) => time(job.dueAt) }),
  ];
  return [
    { name: 'id', title: 'Id', show: (job) => text(job.id) },
    { name: 'state', title: 'State', show: (job) => <Word word={job.state} reason={job.error} /> },
    ...ifMapped('queue', { name: 'queue', title: 'Queue', show: (job) => text(job.queue) }),
    ...ifMapped('task', { name: 'task', title: 'Task', show: (job) => text(job.task) }),
    ...ifMapped('attempts', { name: 'tries', title: 'Tries', show: (job) => job.attempts }),
    ...times.slice(0, 1),
    ...(times.length > 0 ? [WAIT] : []),
    { name: 'value', title: 'Value', show: (job) => text(job.value) },
  ];
}

const Cells = memo(function Cells({ job, fields }: { job: Job; fields: string[] }) {
  return columnsFor(fields).map(({ name, show }) => (
    <div key={name} role="gridcell" className={`clip job-${name}`}>
      {show(job)}
    </div>
  ));
});

/** A grid may hold only rows and cells, even when it has just a message to show. */
export function WholeGrid({ children }: { children: ReactNode }) {
  return (
    <div role="row" className="whole-grid">
      <div role="gridcell">{children}</div>
    </div>
  );
}

export function JobTable({ listing: { jobs, fields }, selected }: { listing: Listing; selected: string | null }) {
  const { store, tick } = useBrowse();
  const ticked = useBrowseState((state) => state.ticked);
  const allTicked = ticked.length === jobs.length;
  const idWidth = Math.min(WIDEST_ID, Math.max(2, ...jobs.map(({ id }) => id.length)));
  return (
    <div role="rowgroup" style={{ '--id-length': idWidth } as CSSProperties}>
      <div role="row" className="job-head">
        <div role="columnheader" className="job-tick" onMouseDown={keepFocusInList}>
          <input
            type="checkbox"
            tabIndex={-1}
            aria-label="Select this page"
            checked={allTicked}
            onChange={() => store.setState({ ticked: allTicked ? [] : jobs.map(({ id }) => id) })}
          />
        </div>
        {columnsFor(fields).map(({ name, title }) => (
          <div key={name} role="columnheader" className={`job-${name}`}>
            {title}
          </div>
        ))}
      </div>
      {jobs.map((job, index) => (
        <div
          key={job.id}
          id={rowId(index)}
          role="row"
          aria-selected={job.id === selected}
          onClick={() => store.setState(({ side }) => ({ selected: job.id, side: side ?? 'fields' }))}
        >
          <div role="gridcell" className="job-tick" onMouseDown={keepFocusInList}>
            <input
              type="checkbox"
              tabIndex={-1}
              readOnly
              aria-label={`Select job ${job.id}`}
              checked={ticked.includes(job.id)}
              onClick={(event) => {
                event.stopPropagation();
                tick(job.id, event.shiftKey);
              }}
            />
          </div>
          <Cells job={job} fields={fields} />
        </div>
      ))}
    </div>
  );
}
