import type { ActionItem, GapItem, HintItem, RowItem } from '../contract/frame.ts';
import type { FindingsLog } from '../findings/findings-log.ts';
import type { Gap, HintEntry, RowEntry } from '../ledger/entries.ts';
import { LIMITS } from '../limits.ts';
import { findingsOn } from './findings.ts';

export function gapItem({ order, from, to, reason }: Gap, related: boolean): GapItem {
  return { kind: 'gap', order, related, from, to, reason };
}

export function hintItem(hint: HintEntry, related: boolean): HintItem {
  const { order, at, channel, payload, pid, outcome } = hint;
  return { kind: 'hint', order, related, at, channel, payload: preview(payload), pid, class: hint.class, outcome };
}

export function rowItem(row: RowEntry, related: boolean, log: FindingsLog): RowItem {
  const { order, id, foundBy, waiting, verdict, awaitingVerdict } = row;
  const { state, status, preview, gate } = row.fact;
  const facts = { id, state, status, preview, gate, foundBy, waiting, verdict, awaitingVerdict };
  return { kind: 'row', order, related, ...facts, findings: findingsOn(row, log) };
}

export function actionItem(row: RowEntry, related: boolean, log: FindingsLog): ActionItem {
  const { order, id, decision } = row;
  return {
    kind: 'action',
    order,
    related,
    id,
    next: decision.next,
    reason: decision.reason,
    findings: findingsOn(row, log),
  };
}

function preview(text: string): string {
  if (text.length <= LIMITS.previewCharacters) return text;
  // Never end on half a surrogate pair.
  return `${text.slice(0, LIMITS.previewCharacters).replace(/[\uD800-\uDBFF]$/, '')}…`;
}
