import { BellRing, Database, FlaskConical, Plus, X } from 'lucide-react';
import { request, useLink } from '../../transport/client.ts';
import { Tabs } from '../../ui/Tabs.tsx';
import { ConnectionLabel } from '../connect/ConnectionLabel.tsx';
import { KeyList } from '../keyboard/KeyList.tsx';
import { PreferenceButtons } from '../preferences/PreferenceButtons.tsx';
import { CONNECT_TAB, showTab, useApp } from './store.ts';

export function TitleBar() {
  const { state, tab } = useApp();
  const failure = useLink((link) => link.failure);
  const sessions = failure ? [] : (state?.sessions ?? []);
  const current = sessions.find((session) => session.sessionId === tab);
  const tabs = sessions.map(({ sessionId, title, lab, label }) => ({
    id: sessionId,
    content: (
      <>
        {label ? (
          <ConnectionLabel label={label} title={title} />
        ) : (
          <>
            {lab ? <FlaskConical /> : <Database />}
            <span className="clip">{title}</span>
          </>
        )}
      </>
    ),
  }));
  return (
    <header className="title-bar">
      <h1 title={state ? `Doorbell ${state.version}` : undefined}>
        <BellRing />
        Doorbell
      </h1>
      {tabs.length > 0 && (
        <Tabs
          label="Sessions"
          tabs={[
            ...tabs,
            {
              id: CONNECT_TAB,
              content: (
                <>
                  <Plus />
                  New session
                </>
              ),
            },
          ]}
          active={tab}
          onChange={showTab}
        />
      )}
      <span className="push" />
      {current && (
        <button type="button" className="quiet" onClick={() => request('session.close', { sessionId: tab })}>
          <X />
          Close session
        </button>
      )}
      <PreferenceButtons />
      <KeyList />
    </header>
  );
}
