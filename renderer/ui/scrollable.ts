/** For a box that scrolls and may hold no control, so that the keyboard can scroll it in every browser. */
export const SCROLLABLE = { tabIndex: 0 };
