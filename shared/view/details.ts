import type { Details } from '../contract/frame.ts';
import type { Diagnosis } from '../findings/diagnosis.ts';
import { type FactSql, hintFacts, rowFacts } from './facts.ts';
import { findingsOn } from './findings.ts';
import type { Lists } from './lists.ts';
import type { Selection } from './selection.ts';
import { storyOf } from './story.ts';

export function detailsOf(selection: Selection, lists: Lists, sql: FactSql, diagnosis: Diagnosis): Details {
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
      const findings = findingsOn(selection.entry, diagnosis.findings);
      const story = storyOf(selection.entry, diagnosis);
      return {
        subject: { kind: 'row', id, state, status, foundBy, foundAt, version, findings, story },
        facts: rowFacts(selection.entry, lists, sql),
      };
    }
  }
}
