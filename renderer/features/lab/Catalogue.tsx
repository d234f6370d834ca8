import { SCENARIO_GROUPS, type ScenarioGroup, type ScenarioSummary } from '../../../shared/contract/lab.ts';

const GROUP_TITLES: Record<ScenarioGroup, string> = {
  basics: 'Basics',
  cases: 'Cases',
  'anti-patterns': 'Anti-patterns',
  limits: 'Limits',
};

type Props = { scenarios: ScenarioSummary[]; onPick(name: string): void; onExperiments(): void };

export function Catalogue({ scenarios, onPick, onExperiments }: Props) {
  return (
    <div className="scenario">
      <header className="line">
        <h3>Pick a scenario</h3>
        <span className="muted clip">Opening one empties the lab’s queue, stops its worker and arms writes.</span>
        <button type="button" className="push" onClick={onExperiments}>
          Experiments
        </button>
      </header>
      <nav className="catalogue scroll" aria-label="Scenarios">
        {SCENARIO_GROUPS.map((group) => (
          <section key={group}>
            <h3 className="muted">{GROUP_TITLES[group]}</h3>
            {scenarios
              .filter((scenario) => scenario.group === group)
              .map(({ name, title, expect }) => (
                <button key={name} type="button" title={expect} onClick={() => onPick(name)}>
                  {title}
                </button>
              ))}
          </section>
        ))}
      </nav>
    </div>
  );
}
