import { FolderOpen, Play } from 'lucide-react';
import { useRef } from 'react';
import sample from './missed-wake.jsonl';
import { openRecording } from './open-recording.ts';

/** `prominent`: there is no lab to try, so the sample is the way in. */
export function RecordingOffer({ prominent }: { prominent: boolean }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <aside className="lab-offer" aria-label="Recordings">
      <h2>{prominent ? 'See it without a database' : 'Recordings'}</h2>
      <p className="muted">
        The sample is a real missed wake, recorded in the lab. To open your own, you can also drop it on this window.
      </p>
      <div className="line">
        <button
          type="button"
          className={prominent ? 'primary' : undefined}
          onClick={() => openRecording(new File([sample], 'Sample: a missed wake'))}
        >
          <Play />
          Open the sample
        </button>
        <button type="button" onClick={() => input.current?.click()}>
          <FolderOpen />
          Open a file…
        </button>
      </div>
      <input
        ref={input}
        type="file"
        hidden
        onChange={({ target }) => {
          const file = target.files?.[0];
          // So that choosing the same file again is a change.
          target.value = '';
          if (file) void openRecording(file);
        }}
      />
    </aside>
  );
}
