import type { Details } from '../contract/frame.ts';
import type { Diagnosis } from '../diagnosis/diagnosis.ts';
import { jobTimesOf } from '../waits/job-times.ts';
import { type FactSql, hintFacts, rowFacts } from './facts.ts';
import { jobTimeline } from './job-timeline.ts';
import type { Lists } from './lists.ts';
import type { Selection } from './selection.ts';
import type { FlagOf } from './urgency.ts';

export function detailsOf(
  selection: Selection,
  lists: Lists,
  sql: FactSql,
  diagnosis: Diagnosis,
  flagOf: FlagOf,
): Details {
  switch (selection.kind) {
    case 'gap': {
      const { from, to, reason } = selection.entry;
      return { subject: { kind: 'gap', from, to, reason }, facts: [] };
    }
    case 'hint': {
      const { at, channel, payload, pid } = selection.entry;
      return {
        subject: { kind: 'hint', at, channel, payload, pid, class: selection.entry.class },
        facts: hintFacts(selection.entry, lists, sql),
      };
    }
    case 'row': {
      const { id, foundBy, foundAt, fact } = selection.entry;
      const { state, status, version } = fact;
      const { waits } = diagnosis;
      const timeline = jobTimeline(waits.timesOf(id) ?? jobTimesOf(fact), waits.waitOf(id), diagnosis);
      return {
        subject: { kind: 'row', id, state, status, foundBy, foundAt, version, flag: flagOf(selection.entry), timeline },
        facts: rowFacts(selection.entry, lists, sql),
      };
    }
  }
}
