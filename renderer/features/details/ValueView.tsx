import { useVirtualizer } from '@tanstack/react-virtual';
import { useMemo, useRef } from 'react';
import { CopyButton } from '../../ui/Copy.tsx';
import { jsonLines } from '../../ui/json-lines.ts';
import { SCROLLABLE } from '../../ui/scrollable.ts';

const DEEPEST_INDENT = 16;

export function ValueView({ what, text, note }: { what: 'payload' | 'job'; text: string; note?: string }) {
  const lines = useMemo(() => jsonLines(text) ?? [{ depth: 0, key: '', value: text }], [text]);
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 18,
    overscan: 30,
  });
  const shown = virtualizer.getVirtualItems();
  return (
    <div className="value">
      <div className="line">
        <h3>{what === 'job' ? 'Job' : 'Payload'}</h3>
        <span className="muted clip">{text === '' ? 'empty' : note}</span>
        <span className="push" />
        <CopyButton what={`the ${what}`} text={text} />
      </div>
      <figure ref={scroller} className="scroll" {...SCROLLABLE} aria-label={`The ${what}`}>
        <div style={{ height: virtualizer.getTotalSize(), paddingTop: shown[0]?.start }}>
          {shown.map(({ index }) => {
            const line = lines[index];
            return (
              line && (
                <pre
                  key={index}
                  ref={virtualizer.measureElement}
                  data-index={index}
                  style={{ paddingLeft: `${2 * Math.min(line.depth, DEEPEST_INDENT)}ch` }}
                >
                  <span className="muted">{line.key}</span>
                  {line.value}
                </pre>
              )
            );
          })}
        </div>
      </figure>
    </div>
  );
}
