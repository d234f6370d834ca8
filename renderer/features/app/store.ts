import { create } from 'zustand';
import type { AppState } from '../../../shared/contract/requests.ts';
import { request, subscribe } from '../../transport/client.ts';
import { forgetSessionsExcept, receiveFrame } from '../session/store.ts';

export const CONNECT_TAB = 'connect';

export const useApp = create<{ state: AppState | null; tab: string }>(() => ({ state: null, tab: CONNECT_TAB }));

export const showTab = (tab: string) => useApp.setState({ tab });

function receiveState(state: AppState) {
  const { state: before, tab } = useApp.getState();
  const open = state.sessions.map((session) => session.sessionId);
  const stays = tab === CONNECT_TAB ? Boolean(before?.sessions.length) : open.includes(tab);
  useApp.setState({ state, tab: stays ? tab : (open.at(-1) ?? CONNECT_TAB) });
  forgetSessionsExcept(open);
}

export async function startApp() {
  subscribe((event) => {
    if (event.type === 'app') receiveState(event.state);
    if (event.type === 'frame') receiveFrame(event.frame);
  });
  const reply = await request('app.state', {});
  if (reply.ok) receiveState(reply.value);
}
