import { Refusal } from '../connect/attempts.ts';
import type { Target } from '../connect/target.ts';

const METHODS: Record<string, string> = {
  authenticationCleartextPassword: 'password',
  authenticationMD5Password: 'md5',
  authenticationSASL: 'scram-sha-256',
};

/** By the number of the server's request. */
const LACKING: Record<string, string> = { 7: 'GSSAPI (Kerberos)', 9: 'SSPI (Windows)' };

const lacks = (method: string) =>
  new Refusal(
    'AUTH_METHOD',
    `the server asks for ${method} authentication, which Doorbell lacks`,
    'use a role that logs in with a password or a client certificate',
  );

/** pg's parser throws on a request that it does not know. */
export function nameUnknownRequest(error: Error): Error {
  const request = /^Unknown authenticationOk message type (\d+)/.exec(error.message)?.[1];
  return request ? lacks(LACKING[request] ?? `type ${request}`) : error;
}

/** Holds the server to `require_auth` and `channel_binding`. It sees each message before pg can answer with a password. */
export class LoginGuard {
  /** The server has accepted the role. */
  isAuthenticated = false;
  readonly #target: Target;
  readonly #encrypted: boolean;
  #method = 'none';
  #scramIsOpen = false;

  constructor(target: Target, encrypted: boolean) {
    this.#target = target;
    this.#encrypted = encrypted;
  }

  check({ name, mechanisms = [] }: { name: string; mechanisms?: string[] }): void {
    const method = METHODS[name];
    if (method) {
      if (mechanisms.includes('OAUTHBEARER')) throw lacks('OAuth');
      this.#allow(method, this.#encrypted && mechanisms.includes('SCRAM-SHA-256-PLUS'));
      this.#method = method;
      this.#scramIsOpen ||= name === 'authenticationSASL';
    } else if (name === 'authenticationSASLFinal') {
      this.#scramIsOpen = false;
    } else if (name === 'authenticationOk' || name === 'readyForQuery') {
      if (this.#method === 'none') this.#allow('none', false);
      if (this.#scramIsOpen) {
        const cause = 'the server broke off SCRAM without proving that it knows the password';
        throw new Refusal('AUTH_METHOD', cause, 'check the host, and any proxy between');
      }
      this.isAuthenticated = true;
    }
  }

  #allow(method: string, isBound: boolean): void {
    const { requireAuth, tls } = this.#target;
    const asked = method === 'none' ? 'the server asks for no authentication' : `the server asks for ${method}`;
    const listed = requireAuth?.replaceAll('!', '').split(',').includes(method);
    if (requireAuth && listed === requireAuth.startsWith('!')) {
      const cause = `${asked}, which require_auth=${requireAuth} rules out`;
      throw new Refusal('AUTH_METHOD', cause, "change require_auth, or the server's pg_hba.conf");
    }
    if (tls?.channelBinding === 'require' && !isBound) {
      const cause = this.#encrypted ? `${asked}, with no channel binding` : 'the connection is not encrypted';
      const advice = 'use TLS and scram-sha-256 on the server, or relax channel_binding';
      throw new Refusal('AUTH_METHOD', `channel_binding=require is set, but ${cause}`, advice);
    }
  }
}
