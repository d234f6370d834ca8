import type { Details } from '../contract/frame.ts';
import { type FactSql, hintFacts, rowFacts } from './facts.ts';
import type { Lists } from './lists.ts';
import type { Selection } from './selection.ts';

export function detailsOf(selection: Selection, lists: Lists, sql: FactSql): Details {
  switch (selection.kind) {
    case 'gap': {
      const { from, to, reason } = selection.entry;
      return { subject: { kind: 'gap', from, to, reason }, facts: [] };
    }
    case 'hint': {
      const { at, channel, payload, pid } = selection.entry;
      return { subject: { kind: 'hint', at, channel, payload, pid }, facts: hintFacts(selection.entry, lists, sql) };
    }
    case 'row': {
      const { id, foundBy, foundAt, fact } = selection.entry;
      const { state, status, version } = fact;
      return {
        subject: { kind: 'row', id, state, status, foundBy, foundAt, version },
        facts: rowFacts(selection.entry, sql),
      };
    }
  }
}
