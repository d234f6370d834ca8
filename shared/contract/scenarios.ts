// The lab's guided scenarios and experiments, as a window sees them.
import type { ActorName } from '../steps/step.ts';

export const SCENARIO_GROUPS = ['basics', 'cases', 'anti-patterns', 'limits'] as const;
export type ScenarioGroup = (typeof SCENARIO_GROUPS)[number];

export interface ScenarioSummary {
  /** Such as `worked-sequence` or `case-4`. */
  name: string;
  group: ScenarioGroup;
  title: string;
  /** What to expect, in a sentence or two. */
  expect: string;
}

export interface ScenarioLine {
  /** A line of a step script (`A claim 1`), or what the lab does or looks at, in words. */
  text: string;
  /** A step is an actor's; a control is the lab's own doing; a check only looks. */
  kind: 'step' | 'control' | 'check';
  actor: ActorName | null;
  expect: string;
  /** What really happened; null until the line has run. */
  result: { happened: string; agrees: boolean; sql: string[] } | null;
}

export interface OpenScenario extends ScenarioSummary {
  lines: ScenarioLine[];
  /** The index of the line that runs next; `lines.length` at the end. */
  position: number;
  playing: boolean;
  /** The line at `position` is running. */
  busy: boolean;
  /** `differs` from the first line that disagrees; `agrees` once every line has run and agreed. */
  verdict: 'agrees' | 'differs' | null;
  /** What to do about it in a real queue. */
  lesson: string;
}

export interface ExperimentSummary {
  name: string;
  /** What must hold for a run to pass. */
  claim: string;
  runs: number;
}

/** Milliseconds from sending COMMIT until the job was read, one sample for each run, in run order. */
export interface PollTax {
  intervalMs: number;
  poll: { samples: number[]; medianMs: number };
  bell: { samples: number[]; medianMs: number };
}

export interface ExperimentResult extends ExperimentSummary {
  passed: number;
  /** Why each failed run failed. */
  failures: string[];
  /** Only for `poll-tax`. */
  latency?: PollTax;
}

export interface MeasureProgress {
  /** The experiment under way. */
  name: string;
  /** Runs, over all the experiments asked for. */
  done: number;
  total: number;
}

export interface ScenariosState {
  catalogue: ScenarioSummary[];
  open: OpenScenario | null;
  experiments: ExperimentSummary[];
  /** The latest result of each experiment that has been measured, in the order of `experiments`. */
  results: ExperimentResult[];
  /** Null unless measuring. */
  progress: MeasureProgress | null;
}
