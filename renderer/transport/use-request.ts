import { useState } from 'react';
import type { Input, RequestName } from '../../shared/contract/requests.ts';
import { request } from './client.ts';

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
