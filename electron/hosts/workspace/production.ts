import type { Route } from '../../../shared/contract/connections.ts';
import { type Environment, resolveTarget, type Target } from '../../engine/connect/target.ts';
import type { SavedConnections } from './saved-connections.ts';
import type { Tab } from './tab.ts';

const THIS_MACHINE = /^(localhost$|127\.[\d.]+$|::1$|\/)/;

/** Host, port and database. "localhost" behind a tunnel is another machine than "localhost" here. */
export function placesOf(targets: (Target | undefined)[], ssh = ''): string[] {
  const machine = `localhost of ${ssh.trim().replace(/^.*@|:22$/g, '')}`;
  return targets.flatMap((target) => {
    if (!target) return [];
    const host = target.host.toLowerCase().replace(/\.$/, '');
    return JSON.stringify([THIS_MACHINE.test(host) ? machine : host, target.port, target.database]);
  });
}

function placesOfRoute({ connection, listenConnection, ssh }: Route, env: Environment): string[] {
  return [connection, ...(listenConnection ? [listenConnection] : [])].flatMap((text) => {
    try {
      return placesOf([resolveTarget(text, env)], ssh);
    } catch {
      // A string that cannot be read names no database.
      return [];
    }
  });
}

/** Labels a tab whose database is saved as production, however it was opened. Says why arming needs a name, if it does. */
export async function guardProduction(tab: Tab, saved: SavedConnections, env: Environment): Promise<string | null> {
  const { connections, problem } = await saved.read();
  const twin = connections.find(
    ({ environment, route }) =>
      environment === 'production' && placesOfRoute(route, env).some((place) => tab.places.includes(place)),
  );
  if (twin && tab.label?.environment !== 'production') {
    tab.label = { name: twin.name, colour: twin.colour, environment: twin.environment };
  }
  if (tab.label?.environment === 'production') {
    tab.armingName = tab.label.name;
    return 'This is a production connection';
  }
  tab.armingName = problem ? tab.session.info.database : null;
  return problem && 'The saved connections cannot be read, so this may be production';
}
