import { create } from 'zustand';
import type { Bridge, Input, Output, Reply, RequestName } from '../../shared/contract/requests.ts';
import { type LinkFailure, socketBridge } from './socket.ts';

declare global {
  interface Window {
    doorbell?: Bridge;
  }
}

export const useLink = create<{ failure: LinkFailure | null }>(() => ({ failure: null }));

const bridge = window.doorbell ?? socketBridge((failure) => useLink.setState({ failure }));

export const subscribe = bridge.subscribe;

export function request<Name extends RequestName>(name: Name, input: Input<Name>) {
  return bridge.request(name, input) as Promise<Reply<Output<Name>>>;
}
