import type { Target } from '../target.ts';
import type { Parameters } from './parameters.ts';
import { requiresTls } from './protection.ts';

/** What `main` demands of a server, for a second address that is sent the same password and says only `own`. */
export function inheritedProtection({ tls, requireAuth }: Target, own: Parameters): Parameters {
  // The system's authorities go with verify-full alone, so stating one of the two replaces both.
  const ownsTrust =
    own.sslrootcert === 'system' ||
    (tls?.rootCert === 'system' && own.sslmode !== undefined && own.sslmode.toLowerCase() !== 'verify-full');
  const demands: Parameters = {
    ...(!ownsTrust && { sslmode: requiresTls(tls?.mode) ? tls?.mode : undefined, sslrootcert: tls?.rootCert }),
    ...(!own.sslrootcert && { sslcrl: tls?.crl }),
    ...(!own.sslcert && { sslcert: tls?.cert, sslkey: tls?.key, sslpassword: tls?.keyPassword }),
    ssl_min_protocol_version: tls?.minVersion,
    channel_binding: tls?.channelBinding === 'require' ? 'require' : undefined,
    require_auth: requireAuth,
  };
  return Object.fromEntries(Object.entries(demands).filter(([, value]) => value));
}
