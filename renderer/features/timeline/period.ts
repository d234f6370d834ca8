// Moving the period on show. A null `end` follows the newest evidence.
import { LONGEST_SPAN_MS, SHORTEST_SPAN_MS } from '../../../shared/contract/timeline.ts';

export interface Framing {
  span: number;
  end: number | null;
}

export interface Extent {
  earliest: number;
  now: number;
}

export function framed(span: number, end: number | null, { earliest, now }: Extent): Framing {
  const allowed = Math.min(LONGEST_SPAN_MS, Math.max(SHORTEST_SPAN_MS, span));
  return { span: allowed, end: end === null || end >= now ? null : Math.max(end, earliest) };
}

/** Keeps still the moment at `anchor`, a share of the width. */
export function zoomed({ span, end }: Framing, factor: number, anchor: number, extent: Extent): Framing {
  const next = framed(span * factor, null, extent).span;
  return framed(next, (end ?? extent.now) + (next - span) * (1 - anchor), extent);
}

export function panned({ span, end }: Framing, share: number, extent: Extent): Framing {
  return framed(span, (end ?? extent.now) + span * share, extent);
}
