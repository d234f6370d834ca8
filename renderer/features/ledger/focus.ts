import type { Column } from '../../../shared/contract/frame.ts';

export const listId = (column: Column) => `list-${column}`;
export const focusColumn = (column: Column) => document.getElementById(listId(column))?.focus();
