import { useState } from 'react';
import { create } from 'zustand';
import type { DesktopBridge } from '../../shared/contract/desktop.ts';
import type { Input, Output, Reply, RequestName } from '../../shared/contract/requests.ts';
import { type BridgeFailure, socketBridge } from './socket.ts';

declare global {
  interface Window {
    doorbell?: DesktopBridge;
  }
}

export const useBridge = create<{ failure: BridgeFailure | null }>(() => ({ failure: null }));

/** Undefined in a browser. */
export const desktop = window.doorbell;

const bridge = desktop ?? socketBridge((failure) => useBridge.setState({ failure }));

export const subscribe = bridge.subscribe;

export function request<Name extends RequestName>(name: Name, input: Input<Name>) {
  return bridge.request(name, input) as Promise<Reply<Output<Name>>>;
}

/** Requests made by a control. The error stays until the next reply, or until it is dismissed. */
export function useRequest() {
  const [pending, setPending] = useState(0);
  const [error, setError] = useState<string | null>(null);

  async function send<Name extends RequestName>(name: Name, input: Input<Name>) {
    setPending((count) => count + 1);
    const reply = await request(name, input);
    setPending((count) => count - 1);
    setError(reply.ok ? null : reply.error);
    return reply;
  }

  return { send, busy: pending > 0, error, dismiss: () => setError(null) };
}
