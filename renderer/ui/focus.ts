// Where the keyboard's focus goes between the columns and the panel.
import type { Column } from '../../shared/contract/frame.ts';

export const PANEL_ID = 'panel';
export const listId = (column: Column) => `list-${column}`;

const find = (selector: string) => document.querySelector<HTMLElement>(selector);

export const focusPanel = () => find(`#${PANEL_ID}`)?.focus();
export const focusPanelTabs = () => find('.panel-tabs [role=tab][tabindex="0"]')?.focus();
/** On a screen that has no columns, its tab takes the focus. */
export const focusColumn = (column: Column) =>
  (find(`#${listId(column)}`) ?? find('.session-bar [aria-selected=true]'))?.focus();
