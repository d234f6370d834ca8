import { SCENARIO_GROUPS, type ScenarioGroup, type ScenarioSummary } from '../../../shared/contract/scenarios.ts';

/** Stands where a scenario's name would. */
export const EXPERIMENTS = ':experiments';

const GROUP_TITLES: Record<ScenarioGroup, string> = {
  basics: 'Basics',
  cases: 'Cases',
  'anti-patterns': 'Anti-patterns',
  limits: 'Limits',
};

type Props = { scenarios: ScenarioSummary[]; current: string | undefined; locked: boolean; onPick(name: string): void };

export function Catalogue({ scenarios, current, locked, onPick }: Props) {
  const entry = (name: string, title: string, hint: string) => (
    <button
      key={name}
      type="button"
      aria-current={name === current}
      disabled={locked && name !== EXPERIMENTS}
      title={hint}
      onClick={() => onPick(name)}
    >
      {title}
    </button>
  );
  return (
    <nav className="catalogue scroll" aria-label="Scenarios">
      {entry(EXPERIMENTS, 'Experiments', 'Measure the guarantees, and a poll against the bell.')}
      {SCENARIO_GROUPS.map((group) => (
        <section key={group}>
          <h3 className="muted">{GROUP_TITLES[group]}</h3>
          {scenarios.filter((one) => one.group === group).map(({ name, title, expect }) => entry(name, title, expect))}
        </section>
      ))}
    </nav>
  );
}
