import type { Column, Frame, GapItem, Slice, View } from '../contract/frame.ts';
import type { Diagnosis } from '../findings/diagnosis.ts';
import type { FindingsLog } from '../findings/findings-log.ts';
import type { HintEntry, RowEntry } from '../ledger/entries.ts';
import { detailsOf } from './details.ts';
import type { FactSql } from './facts.ts';
import { Filter, type Matches } from './filter.ts';
import { actionItem, gapItem, hintItem, rowItem } from './items.ts';
import { freeze, type Lists, type Sequence } from './lists.ts';
import { isRelated, positionOfRelative, resolveSelection } from './selection.ts';
import { sliceWithGaps } from './slice.ts';

/** One window's view of one ledger. It keeps the paused lists and the filter's work between frames. */
export class Projection {
  readonly #live: Lists;
  readonly #diagnosis: Diagnosis;
  #view: View;
  #frozen: Lists | null = null;
  #filter: Filter | null = null;
  #revealed: View['selected'] = null;

  constructor(live: Lists, view: View, diagnosis: Diagnosis) {
    this.#live = live;
    this.#diagnosis = diagnosis;
    this.#view = view;
    this.setView(view);
  }

  setView(view: View): void {
    this.#view = view;
    this.#frozen = view.paused ? (this.#frozen ?? freeze(this.#live)) : null;
  }

  project(sql: FactSql): Pick<Frame, Column | 'details' | 'revision'> {
    const { ranges, selected, revision } = this.#view;
    const lists = this.#frozen ?? this.#live;
    const matches = this.#matches(lists);
    const selection = resolveSelection(lists, selected);
    const fresh =
      selected?.order !== this.#revealed?.order ||
      selected?.column !== this.#revealed?.column ||
      selected?.reveal !== this.#revealed?.reveal;
    const reveals = (column: Column) => fresh && (column !== selected?.column || selected.reveal !== undefined);
    this.#revealed = selected;
    const slice = <Entry extends HintEntry | RowEntry, Item>(
      column: Column,
      entries: Sequence<Entry>,
      dropped: number,
      item: (entry: Entry, related: boolean, findings: FindingsLog) => Item,
    ): Slice<Item> => ({
      // Gap markers pass every filter: without them a list would look unbroken.
      ...sliceWithGaps<Entry, Item | GapItem>(entries, lists.gaps, ranges[column], {
        entry: (entry) => item(entry, isRelated(selection, column, entry), this.#diagnosis.findings),
        gap: (gap) => gapItem(gap, isRelated(selection, column, gap)),
      }),
      dropped,
      reveal: selection && reveals(column) ? positionOfRelative(selection, column, entries, lists.gaps) : undefined,
    });
    return {
      revision,
      hints: slice('hints', matches.hints, lists.hints.dropped, hintItem),
      rows: slice('rows', matches.rows, lists.rows.dropped, rowItem),
      actions: slice('actions', matches.actions, lists.rows.dropped, actionItem),
      details: selection && detailsOf(selection, lists, sql, this.#diagnosis),
    };
  }

  #matches(lists: Lists): Matches {
    const text = this.#view.filter.trim();
    if (!text) {
      this.#filter = null;
      return { hints: lists.hints, rows: lists.rows.list, actions: lists.rows.list };
    }
    if (this.#filter?.text !== text || this.#filter.lists !== lists)
      this.#filter = new Filter(lists, text, this.#diagnosis.findings);
    return this.#filter.matches();
  }
}
