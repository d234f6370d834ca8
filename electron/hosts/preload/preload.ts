// Runs sandboxed: the bundle may require nothing but `electron`.
import { contextBridge, ipcRenderer } from 'electron';
import type { AppEvent, Bridge } from '../../../shared/contract/requests.ts';
import { EVENT_CHANNEL, REQUEST_CHANNEL } from './channels.ts';

const bridge: Bridge = {
  request: (name, input) => ipcRenderer.invoke(REQUEST_CHANNEL, name, input),
  subscribe(listener) {
    // The IPC event would hand the page `ipcRenderer` itself.
    const forward = (_ipcEvent: unknown, event: AppEvent) => listener(event);
    ipcRenderer.on(EVENT_CHANNEL, forward);
    return () => {
      ipcRenderer.removeListener(EVENT_CHANNEL, forward);
    };
  },
};

contextBridge.exposeInMainWorld('doorbell', bridge);
