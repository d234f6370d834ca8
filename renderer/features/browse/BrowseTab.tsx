import './browse.css';
import { Table2 } from 'lucide-react';
import { type KeyboardEvent, memo, useEffect } from 'react';
import type { Frame } from '../../../shared/contract/frame.ts';
import { Empty } from '../../ui/Empty.tsx';
import { makeRoom } from '../panel/make-room.ts';
import { ACTION_KEYS } from '../stepper/ActionBar.tsx';
import { ExportButtons } from './ExportButtons.tsx';
import { Filters } from './Filters.tsx';
import { Footer } from './Footer.tsx';
import { focusJobs, focusSearch } from './focus.ts';
import { JobDetail } from './JobDetail.tsx';
import { JobList } from './JobList.tsx';
import { Queues } from './Queues.tsx';
import { useBrowse, useBrowseState } from './store.ts';

/** These write to the job selected in the ledger, which is not the one selected here. */
const MUTED_KEYS = Object.fromEntries(ACTION_KEYS.map(([[key]]) => [key, () => {}]));

/** Apart from the frame, so that a busy ledger does not redraw the page of jobs. */
const Browser = memo(function Browser({ table }: { table: string }) {
  const browse = useBrowse();
  const selected = useBrowseState((state) => state.selected);
  const side = useBrowseState((state) => state.side);
  useEffect(makeRoom, []);
  useEffect(() => browse.visit(table), [browse, table]);

  function backOut(): (() => unknown) | null {
    if (browse.store.getState().reading) return browse.cancel;
    if (side === null) return null;
    return () => {
      browse.store.setState({ side: null });
      focusJobs();
    };
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const typing = event.target instanceof Element && event.target.matches('input, select');
    const shortcuts: Record<string, () => void> = typing ? {} : { ...MUTED_KEYS, '/': focusSearch, u: browse.refresh };
    const run = event.key === 'Escape' ? backOut() : shortcuts[event.key];
    if (!run) return;
    event.preventDefault();
    event.stopPropagation();
    run();
  }

  return (
    <div className="browse" role="none" onKeyDown={onKeyDown}>
      <div className="browse-bar line">
        <Filters />
        <ExportButtons />
      </div>
      <JobList table={table} />
      {selected !== null && side !== null ? <JobDetail id={selected} side={side} /> : <Queues />}
      <Footer />
    </div>
  );
});

export function BrowseTab({ frame: { table } }: { frame: Frame }) {
  if (table !== null) return <Browser table={table} />;
  return (
    <Empty icon={Table2} title="No table is chosen">
      This session only listens for hints. Connect again with a job table to browse its jobs.
    </Empty>
  );
}
