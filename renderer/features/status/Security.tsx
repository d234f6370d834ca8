import { ShieldCheck, ShieldHalf, ShieldOff } from 'lucide-react';
import type { SessionInfo } from '../../../shared/contract/frame.ts';

const LEVELS = {
  plain: [ShieldOff, 'no TLS', 'PostgreSQL’s own traffic is not encrypted.'],
  none: [ShieldHalf, 'encrypted, not verified', 'Nothing checked who the server is. Use sslmode=verify-full.'],
  ca: [
    ShieldHalf,
    'encrypted, CA verified',
    'A trusted authority signed the certificate. Its host name was not checked.',
  ],
  full: [ShieldCheck, 'encrypted, verified', 'A trusted authority signed the certificate, and it names this host.'],
} as const;

export function Security({ encrypted, verified, tunnel }: SessionInfo['security']) {
  const [Shape, words, meaning] = LEVELS[encrypted ? verified : 'plain'];
  const title = tunnel ? `${meaning} SSH encrypts it as far as ${tunnel}.` : meaning;
  return (
    <span className="status-part security muted" title={title}>
      <Shape />
      {encrypted || tunnel ? words : 'not encrypted'}
      {tunnel && <span className="clip">· SSH via {tunnel}</span>}
    </span>
  );
}
