export const PANEL_ID = 'panel';
export const focusPanel = () => document.getElementById(PANEL_ID)?.focus();
export const focusPanelTabs = () => document.querySelector<HTMLElement>('.panel-tabs [aria-selected=true]')?.focus();
