import type { Duplex } from 'node:stream';

export interface HostKeyQuestion {
  host: string;
  keyType: string;
  fingerprint: string;
}

export interface TunnelOptions {
  /** `[user@]host[:port]`, or an alias from ~/.ssh/config. */
  destination: string;
  keyFile?: string | undefined;
  env: NodeJS.ProcessEnv;
  trust(question: HostKeyQuestion): Promise<boolean>;
}

export interface Tunnel {
  dial(address: { host: string; port: number }, signal?: AbortSignal): Promise<Duplex>;
  close(): Promise<void>;
}

export function openTunnel(_options: TunnelOptions): Tunnel {
  return { dial: () => Promise.reject(new Error('SSH tunnels are not built yet')), close: async () => {} };
}
