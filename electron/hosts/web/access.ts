import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { SocketGreeting } from '../../../shared/contract/requests.ts';

const CODE_LIFETIME_MS = 120_000;

/**
 * A foreign Host is DNS rebinding, and a foreign Origin is another site's page. The port is free, because an SSH
 * tunnel may change it; a page on another local port still fails, since its Origin differs from the Host.
 */
export function isOwnRequest({ host, origin }: IncomingHttpHeaders): boolean {
  return /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host ?? '') && (origin === undefined || origin === `http://${host}`);
}

export class Access {
  /** Good until exit. */
  readonly token = secret();
  readonly #codeExpiry = new Map<string, number>();

  /** For a browser's command line, which other users of the machine can read. */
  issueCode(): string {
    const code = secret();
    this.#codeExpiry.set(code, Date.now() + CODE_LIFETIME_MS);
    return code;
  }

  admit(greeting: SocketGreeting): boolean {
    if ('token' in greeting) return same(greeting.token, this.token);
    for (const [code, expiry] of this.#codeExpiry) {
      if (same(greeting.code, code)) return this.#codeExpiry.delete(code) && Date.now() < expiry;
    }
    return false;
  }
}

function secret(): string {
  return randomBytes(24).toString('base64url');
}

function same(given: string, expected: string): boolean {
  const [left, right] = [Buffer.from(given), Buffer.from(expected)];
  return left.length === right.length && timingSafeEqual(left, right);
}
