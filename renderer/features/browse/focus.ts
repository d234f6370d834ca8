const focus = (selector: string) => document.querySelector<HTMLElement>(`.browse ${selector}`)?.focus();

export const focusSearch = () => focus('[type=search]');
export const focusJobs = () => focus('.job-list');
export const focusJob = () => focus('.job-side [role=tab][aria-selected=true]');
