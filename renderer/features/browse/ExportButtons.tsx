import { Download } from 'lucide-react';
import { saveJobs } from './save-jobs.ts';
import { useBrowse, useBrowseState } from './store.ts';

export function ExportButtons() {
  const browse = useBrowse();
  const filter = useBrowseState(({ listing, reading, exporting }) =>
    listing?.jobs.length && !reading && !exporting ? listing.filter : null,
  );
  return (['json', 'csv'] as const).map((format) => (
    <button
      key={format}
      type="button"
      aria-label={`Export as ${format.toUpperCase()}`}
      title="Exports every job that matches, not only this page"
      aria-disabled={!filter}
      onClick={() => filter && saveJobs(browse, filter, format)}
    >
      <Download />
      {format.toUpperCase()}
    </button>
  ));
}
