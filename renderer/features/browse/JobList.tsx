import { CircleDashed, Ellipsis, Lock, SearchX, TriangleAlert } from 'lucide-react';
import { type KeyboardEvent, useLayoutEffect, useRef } from 'react';
import { flushSync } from 'react-dom';
import { Empty } from '../../ui/Empty.tsx';
import { focusJob } from './focus.ts';
import { JobTable, ROW_HEIGHT, rowId, WholeGrid } from './JobTable.tsx';
import { type JobSide, useBrowse, useBrowseState } from './store.ts';

type Props = { table: string };

function NoJobs({ table }: Props) {
  const { refresh, setFilter } = useBrowse();
  const listing = useBrowseState((state) => state.listing);
  const failure = useBrowseState((state) => state.failure);
  const act = (label: string, run: () => void) => (
    <button type="button" onClick={run}>
      {label}
    </button>
  );
  if (failure) {
    const { error, code } = failure;
    return code === 'denied' ? (
      <Empty icon={Lock} title="This role may not read the jobs" action={act('Try again', refresh)}>
        {error} Grant what is missing, or connect as another role.
      </Empty>
    ) : (
      <Empty icon={TriangleAlert} title="The jobs could not be read" action={act('Try again', refresh)}>
        {error}
      </Empty>
    );
  }
  if (!listing) return <Empty icon={Ellipsis} title="Reading the jobs" />;
  if (listing.stopped) {
    return (
      <Empty icon={SearchX} title="Nothing found so far">
        The search stopped before the end of the table.
      </Empty>
    );
  }
  if (listing.trail.length > 1) return <Empty icon={CircleDashed} title="No more jobs" />;
  if (listing.filter.ids || listing.filter.error)
    return <Empty icon={SearchX} title="These jobs have changed, or left the table" />;
  if (Object.values(listing.filter).some(Boolean)) {
    return <Empty icon={SearchX} title="No job matches" action={act('Clear the filters', () => setFilter({}))} />;
  }
  return (
    <Empty icon={CircleDashed} title="No jobs" action={act('Read again', refresh)}>
      {listing.rowSecurity ? `This role sees no row in ${table}.` : `${table} was empty when it was read.`}
    </Empty>
  );
}

/** One tab stop, which stays while pages come and go, so that the focus is never lost. */
export function JobList(props: Props) {
  const { store, turn, tick } = useBrowse();
  const listing = useBrowseState((state) => state.listing);
  const selected = useBrowseState((state) => state.selected);
  const busy = useBrowseState((state) => state.reading !== null);
  const scroller = useRef<HTMLDivElement>(null);
  const jobs = listing?.jobs ?? [];
  const index = jobs.findIndex(({ id }) => id === selected);
  const place = JSON.stringify([listing?.filter, listing?.trail]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: another page starts at its top; the same page read again stays put.
  useLayoutEffect(() => {
    scroller.current?.scrollTo(0, 0);
  }, [place]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new page may hold the same selection.
  useLayoutEffect(() => {
    document.getElementById(rowId(index))?.scrollIntoView({ block: 'nearest' });
  }, [index, place]);

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return;
    const screenful = Math.floor(event.currentTarget.clientHeight / ROW_HEIGHT) - 1;
    const at = (wanted: number) => jobs[Math.max(0, Math.min(jobs.length - 1, wanted))]?.id ?? null;
    const select = (wanted: number) => store.setState({ selected: at(wanted) });
    const open = (side: JobSide) => {
      flushSync(() => store.setState({ selected: at(index), side: jobs.length > 0 ? side : null }));
      focusJob();
    };
    const run = {
      ArrowDown: () => select(index + 1),
      ArrowUp: () => select(index - 1),
      PageDown: () => select(index + screenful),
      PageUp: () => select(index - screenful),
      Home: () => select(0),
      End: () => select(jobs.length),
      ArrowRight: () => turn(1),
      ArrowLeft: () => turn(-1),
      Enter: () => open(store.getState().side ?? 'fields'),
      ' ': () => selected !== null && tick(selected, event.shiftKey),
      w: () => open('why'),
    }[event.key];
    if (!run) return;
    event.preventDefault();
    run();
  }

  return (
    // biome-ignore lint/a11y/useSemanticElements: it scrolls, and also holds the empty states.
    <div
      ref={scroller}
      className="job-list scroll"
      role="grid"
      aria-label="Jobs"
      aria-busy={busy}
      aria-activedescendant={index < 0 ? undefined : rowId(index)}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      {listing && jobs.length > 0 ? (
        <JobTable listing={listing} selected={selected} />
      ) : (
        <WholeGrid>
          <NoJobs {...props} />
        </WholeGrid>
      )}
    </div>
  );
}
