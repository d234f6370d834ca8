import { useCallback, useEffect, useState } from 'react';
import type { ConnectionList } from '../../../shared/contract/requests.ts';
import { request } from '../../transport/client.ts';

/** Read again whenever the window gains focus, since an editor or another copy may have changed the file. */
export function useConnections() {
  const [list, setList] = useState<ConnectionList | null>(null);
  const refresh = useCallback(async () => {
    const reply = await request('connection.list', {});
    if (reply.ok) setList(reply.value);
  }, []);
  useEffect(() => {
    void refresh();
    addEventListener('focus', refresh);
    return () => removeEventListener('focus', refresh);
  }, [refresh]);
  return { list, refresh };
}
