import type { Route } from '../../../shared/contract/connections.ts';
import { UserError } from '../../../shared/user-error.ts';
import { type Environment, resolveTarget, splitPassword, type Target } from '../connect/target.ts';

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

/** A string that cannot be read names no target. */
function targetsOf({ connection, listenConnection }: Route, env: Environment): Target[] {
  return [connection, ...(listenConnection ? [listenConnection] : [])].flatMap((text) => {
    try {
      return resolveTarget(text, env);
    } catch {
      return [];
    }
  });
}

function endpointsOf(target: Target) {
  return [target, ...(target.fallbacks ?? [])].map(({ host, hostaddr, port }) => ({
    host: (hostaddr ?? host).toLowerCase().replace(/\.$/, ''),
    port,
    user: target.user,
    database: target.database,
  }));
}

/** Whether a secret of `before` would, with `after`, go only where it went already. */
export function sameLogin(before: Route, after: Route, env: Environment): boolean {
  if (before.ssh !== after.ssh) return false;
  if (before.connection === after.connection && before.listenConnection === after.listenConnection) return true;
  const loginsOf = (route: Route) =>
    targetsOf(route, env)
      .flatMap(endpointsOf)
      .map(({ host, port, user }) => JSON.stringify([user, host, port]));
  const [known, wanted] = [loginsOf(before), loginsOf(after)];
  const isReadable = targetsOf(after, env).length === (after.listenConnection ? 2 : 1);
  return isReadable && wanted.every((login) => known.includes(login));
}

/** As far as the addresses tell: two names of one remote server are not recognised. */
export function sameDatabase(one: Route, other: Route, env: Environment): boolean {
  const places = placesOf(one, env);
  return placesOf(other, env).some((place) => places.includes(place));
}

function placesOf(route: Route, env: Environment): string[] {
  // Behind a tunnel, "localhost" is the bastion.
  const machine = `localhost of ${(route.ssh ?? '')
    .trim()
    .replace(/^.*@|:22$/g, '')
    .toLowerCase()}`;
  return targetsOf(route, env)
    .flatMap(endpointsOf)
    .map(({ host, port, database }) => JSON.stringify([THIS_MACHINE.test(host) ? machine : host, port, database]));
}
