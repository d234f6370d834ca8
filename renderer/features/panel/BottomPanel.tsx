import './panel.css';
import type { KeyboardEvent } from 'react';
import { flushSync } from 'react-dom';
import type { Frame } from '../../../shared/contract/frame.ts';
import { Tabs } from '../../ui/Tabs.tsx';
import { focusJobs } from '../browse/focus.ts';
import { AskWhy } from '../details/AskWhy.tsx';
import { useShortcut } from '../keyboard/use-shortcut.ts';
import { focusColumn } from '../ledger/focus.ts';
import { usePreferences } from '../preferences/store.ts';
import { useSession, useSessionState } from '../session/store.ts';
import { focusPanelTabs, PANEL_ID } from './focus.ts';
import { PanelEdge } from './PanelEdge.tsx';
import { PANEL_TABS } from './tabs.ts';

export function BottomPanel({ frame }: { frame: Frame }) {
  const session = useSession();
  const height = usePreferences((preferences) => preferences.panelHeight);
  const chosen = useSessionState((state) => state.panel) ?? (frame.lab ? 'lab' : frame.replay ? 'findings' : 'details');
  const tabs = PANEL_TABS.filter((tab) => tab.offered?.(frame) ?? true);
  const active = tabs.find((tab) => tab.id === chosen);

  useShortcut('p', focusPanelTabs);
  useShortcut('j', () => {
    if (frame.replay) return;
    flushSync(() => session.showPanel('browse'));
    focusJobs();
  });

  function leave(event: KeyboardEvent) {
    if (event.key !== 'Escape') return;
    event.preventDefault();
    focusColumn(session.store.getState().view.selected?.column ?? 'rows');
  }

  return (
    <div className="panel" style={{ height }}>
      <PanelEdge height={height} />
      <div className="panel-tabs">
        <Tabs
          label="Panel"
          tabs={tabs.map(({ id, title, Count }) => ({
            id,
            content: (
              <>
                {title} {Count && <Count />}
              </>
            ),
          }))}
          active={chosen}
          onChange={session.showPanel}
        />
        {frame.table !== null && !frame.replay && <AskWhy />}
      </div>
      <div id={PANEL_ID} role="tabpanel" aria-label={active?.title} tabIndex={-1} onKeyDown={leave}>
        {active && <active.Content frame={frame} />}
      </div>
    </div>
  );
}
