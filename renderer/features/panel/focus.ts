export const PANEL_ID = 'panel';
export const focusPanel = () => document.getElementById(PANEL_ID)?.focus();
