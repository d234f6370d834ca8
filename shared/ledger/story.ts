import type { RowState } from '../vocabulary.ts';
import type { Story } from './entries.ts';
import type { Past } from './hindsight.ts';

export const UNTOLD: Story = {
  notReadyAt: null,
  readyAt: null,
  change: null,
  hintAt: null,
  takenAt: null,
  endedAt: null,
};

export function beginStory({ notReady, change, claimed }: Past, at: number): Story {
  return { ...UNTOLD, notReadyAt: notReady?.startedAt ?? null, readyAt: claimed ? null : at, change };
}

/** After a row was seen to enter a state other than ready. */
export function continueStory(story: Story, state: RowState, at: number): Story {
  if (state === 'running') return { ...story, takenAt: story.takenAt ?? at };
  const ended = state === 'done' || state === 'failed' || state === 'gone';
  return ended ? { ...story, takenAt: story.takenAt ?? at, endedAt: story.endedAt ?? at } : story;
}
