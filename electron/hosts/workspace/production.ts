import type { SavedConnections } from './saved-connections.ts';
import type { Tab } from './tab.ts';

/** Labels a tab whose database is saved as production, however it was opened. Says why arming needs a name, if it does. */
export async function guardProduction(tab: Tab, saved: SavedConnections): Promise<string | null> {
  const { origin } = tab;
  if (!origin) return null;
  const { twin, problem } = await saved.productionAt(origin.route, origin.env);
  if (twin && !twin.inDoubt && tab.label?.environment !== 'production') {
    tab.label = { name: twin.name, colour: twin.colour, environment: twin.environment };
  }
  if (tab.label?.environment === 'production') {
    tab.armingName = tab.label.name;
    return 'This is a production connection';
  }
  if (twin) {
    tab.armingName = twin.name;
    return `This may be the production connection "${twin.name}", whose address cannot be resolved`;
  }
  tab.armingName = problem ? tab.session.info.database : null;
  return problem && 'The saved connections cannot be read, so this may be production';
}
