import { Download } from 'lucide-react';
import { saveJobs } from './save-jobs.ts';
import { useBrowse, useBrowseState } from './store.ts';

export function ExportButtons() {
  const browse = useBrowse();
  const able = useBrowseState(({ listing, exporting }) => listing !== null && !exporting);
  return (['json', 'csv'] as const).map((format) => (
    <button
      key={format}
      type="button"
      aria-label={`Export as ${format.toUpperCase()}`}
      title="Exports every job that matches, not only this page"
      aria-disabled={!able}
      onClick={() => able && saveJobs(browse, browse.applyDraft(), format)}
    >
      <Download />
      {format.toUpperCase()}
    </button>
  ));
}
