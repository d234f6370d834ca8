import './recording.css';
import { useEffect, useState } from 'react';
import { formatBytes } from '../../ui/format.ts';
import { Notice } from '../../ui/Notice.tsx';
import { openRecording, useUpload } from './open-recording.ts';

/** Whether a file is being held over the window. */
function useFileDrop(): boolean {
  const [depth, setDepth] = useState(0);
  useEffect(() => {
    const listening = new AbortController();
    function on(type: 'dragenter' | 'dragleave' | 'dragover' | 'drop', handle?: (files: FileList) => void) {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        // Otherwise the browser would leave the page for the file.
        event.preventDefault();
        handle?.(event.dataTransfer.files);
      };
      addEventListener(type, listener, { signal: listening.signal });
    }
    on('dragover');
    on('dragenter', () => setDepth((entered) => entered + 1));
    on('dragleave', () => setDepth((entered) => Math.max(0, entered - 1)));
    on('drop', ([file, another]) => {
      setDepth(0);
      if (another) useUpload.setState({ error: 'Several files were dropped; drop one recording at a time.' });
      else if (file) void openRecording(file);
    });
    return () => listening.abort();
  }, []);
  return depth > 0;
}

export function UploadStatus() {
  const { reading, error } = useUpload();
  const held = useFileDrop();
  return (
    <>
      {held && <p className="drop-target">Drop a recording to open it</p>}
      <div className="upload">
        {reading && (
          <div className="notice">
            <p className="clip">Reading {reading.name}</p>
            <progress aria-label="Reading the recording" value={reading.sent} max={reading.size} />
            <span className="muted">
              {formatBytes(reading.sent)} of {formatBytes(reading.size)}
            </span>
            <button type="button" onClick={reading.cancel}>
              Cancel
            </button>
          </div>
        )}
        {error && <Notice onDismiss={() => useUpload.setState({ error: null })}>{error}</Notice>}
      </div>
    </>
  );
}
