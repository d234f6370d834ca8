import type { Route } from '../../../shared/contract/connections.ts';
import { UserError } from '../../../shared/user-error.ts';
import { type Environment, resolveTarget, splitPassword } from '../connect/target.ts';

const THIS_MACHINE = /^(\/|localhost$|127\.[\d.]+$|::1$)/;

/** The route as it may be stored and shown, and the password that was in it. */
export function splitRoute(route: Route): { route: Route; password: string | undefined } {
  const [main, listener] = [route.connection, route.listenConnection].map((text) =>
    text?.trim() ? splitPassword(text) : undefined,
  );
  if (main?.password && listener?.password && main.password !== listener.password) {
    throw new UserError('The two addresses have different passwords, and one is kept; put them in .pgpass instead.');
  }
  const ssh = route.ssh?.trim() || undefined;
  if (ssh && /:.*@/.test(ssh.replace(/^ssh:\/\//i, ''))) {
    throw new UserError('The SSH host cannot hold a password; write it as user@host:port.');
  }
  return {
    route: {
      connection: main?.connection,
      listenConnection: listener?.connection,
      ssh,
      sshKey: route.sshKey?.trim() || undefined,
    },
    password: main?.password || listener?.password,
  };
}

/** Every place that the route may connect to. None if it cannot be read. */
function endpointsOf({ connection, listenConnection }: Route, env: Environment) {
  try {
    return [connection, ...(listenConnection ? [listenConnection] : [])].flatMap((text) => {
      const { user, database, fallbacks = [], ...first } = resolveTarget(text, env);
      return [first, ...fallbacks].map(({ host, hostaddr, port }) => ({
        host: (hostaddr ?? host).toLowerCase(),
        port,
        user,
        database,
      }));
    });
  } catch {
    return [];
  }
}

/** Whether a secret of `before` would, with `after`, go only where it went already. */
export function sameLogin(before: Route, after: Route, env: Environment): boolean {
  if (before.ssh !== after.ssh) return false;
  if (before.connection === after.connection && before.listenConnection === after.listenConnection) return true;
  const loginsOf = (route: Route) => endpointsOf(route, env).map(({ host, port, user }) => `${user}\0${host}\0${port}`);
  const [known, wanted] = [loginsOf(before), loginsOf(after)];
  return wanted.length > 0 && wanted.every((login) => known.includes(login));
}

/** As far as the addresses tell: two names of one remote server are not recognised. */
export function sameDatabase(one: Route, other: Route, env: Environment): boolean {
  const placesOf = (route: Route) =>
    endpointsOf(route, env).map(({ host, port, database }) => {
      // Behind a tunnel, "localhost" is the bastion.
      const local = route.ssh ? `ssh ${route.ssh.replace(/^.*@|:22$/g, '').toLowerCase()}` : 'localhost';
      return `${THIS_MACHINE.test(host) ? local : host}\0${port}\0${database}`;
    });
  const places = placesOf(one);
  return placesOf(other).some((place) => places.includes(place));
}
